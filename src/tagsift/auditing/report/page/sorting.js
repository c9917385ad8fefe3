// Choosing a heading sorts its table; choosing it again reverses the order.

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const column = heading.cellIndex;
  const isText = column === 0;
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : isText;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = (a, b) =>
    isText ? collator.compare(a.textContent, b.textContent) : a.dataset.value - b.dataset.value;
  const rows = [...body.rows];
  rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (ascending ? 1 : -1));
  body.append(...rows);
}

for (const heading of document.querySelectorAll(".sortable thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
