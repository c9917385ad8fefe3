// Every row, filtered. With a tag chosen, many rows can be settled at once.

const PAGE_SIZE = 30;
const listing = { start: 0, total: 0, rows: [], tag: "", selected: new Set(), lastClicked: 0 };

function rowFilters() {
  const [tag, labeller] = ["rows-tag", "labeller"].map((id) => picked(byId(id)));
  return { q: byId("search").value, tag, labeller, show: byId("show").value };
}

const loadRows = loader(async () => {
  const filters = rowFilters();
  return { ...(await get("rows", { ...filters, start: listing.start })), tag: filters.tag };
}, drawRows);

function refilter() {
  Object.assign(listing, { start: 0, selected: new Set() });
  loadRows();
}

function showRowsOf(tag, show = "all") {
  pick(byId("rows-tag"), tag);
  [byId("search").value, byId("show").value] = ["", show];
  Object.assign(listing, { start: 0, selected: new Set() });
  location.hash = "rows";
}

function turnPage(step) {
  const start = listing.start + step * PAGE_SIZE;
  if (start < 0 || start >= listing.total) return;
  listing.start = start;
  loadRows().then(() => scrollTo(0, 0));
}

const isOnlyPictures = (row) => row.pictures.length && !row.texts.length;

function rowEntry(row, place) {
  const open = button("row", brief(drawable(row), listing.tag), () => openEditor(row.index));
  const tag = row.tags.find(({ name }) => name === listing.tag);
  if (!tag) return element("li", "", open);
  const box = Object.assign(element("input"), { type: "checkbox", ariaLabel: `Select ${rowName(row)}` });
  box.addEventListener("click", (event) => {
    const ends = [place, event.shiftKey ? listing.lastClicked : place];
    select(listing.rows.slice(Math.min(...ends), Math.max(...ends) + 1), box.checked);
    listing.lastClicked = place;
  });
  const confidence = element("span", "confidence quiet", typeof tag.confidence === "number" && !tag.checked && chance(tag.confidence));
  return element("li", "", element("label", "", box), open, confidence);
}

function select(rows, isWanted) {
  for (const { index } of rows) listing.selected[isWanted ? "add" : "delete"](index);
  drawSelection();
}

function drawSelection() {
  const { rows, selected, total, tag } = listing;
  byId("rows").querySelectorAll("input").forEach((box, place) => {
    box.checked = selected.has(rows[place].index);
  });
  byId("select-page").checked = rows.length > 0 && rows.every(({ index }) => selected.has(index));
  byId("select-page").hidden = byId("bulk").hidden = !tag || !total;
  byId("select-all").textContent = selected.size ? "Select none" : `Select all ${figure(total)}`;
  for (const verdict of ["keep", "drop"]) {
    const word = wordsFor(byId("show").value !== "missing")[verdict];
    const textContent = selected.size ? `${word} ${figure(selected.size)}` : word;
    Object.assign(byId(`bulk-${verdict}`), { textContent, disabled: !selected.size });
  }
}

function aboutTheList(tag, isExact) {
  if (isExact) return [" · to find this in the text, put it in quotes"];
  if (!tag) return [" · choose a tag to settle many at once"];
  const name = element("bdi", "", tag);
  if (byId("show").value === "missing") return [" that may lack ", name, ", the likeliest first"];
  return [" with ", name, ", the most suspect first"];
}

function drawRows({ rows, total, tag, isExact }) {
  Object.assign(listing, { rows, total, tag });
  if (!rows.length && listing.start) return refilter();
  const entries = rows.length ? rows.map(rowEntry) : [element("li", "empty", "No row matches.")];
  byId("rows").classList.toggle("gallery", rows.length > 0 && rows.every(isOnlyPictures));
  keepingFocus(byId("rows"), () => byId("rows").replaceChildren(...entries));
  byId("found").replaceChildren(element("b", "", plural(total, "row")), ...aboutTheList(tag, isExact));
  const [first, last] = [listing.start + 1, listing.start + rows.length];
  byId("page").textContent = total ? `${figure(first)} to ${figure(last)} of ${figure(total)}` : "";
  byId("earlier").disabled = !listing.start;
  byId("later").disabled = last >= total;
  drawSelection();
}

const selectAll = loader(
  () => (listing.selected.size ? [] : get("rows", { ...rowFilters(), indices: true })),
  (indices) => {
    listing.selected = new Set(indices);
    drawSelection();
  },
);

function answerInBulk(verdict) {
  const { tag, selected } = listing;
  if (!selected.size) return;
  const done = wordsFor(byId("show").value !== "missing").done[verdict];
  saving(async () => {
    const { count } = await post("bulk", { rows: [...selected], tag, verdict }, { signal: null });
    const left = selected.size - count;
    listing.selected = new Set();
    await loadRows();
    const note = left ? ` Left ${plural(left, "row")} that somebody answered one by one.` : "";
    return `${done} ${tag} on ${plural(count, "row")}.${note}`;
  });
}

SCREENS.rows = { load: loadRows, keys: { arrowleft: () => turnPage(-1), arrowright: () => turnPage(1) } };
byId("search").addEventListener("input", afterAPause(refilter));
byId("show").addEventListener("input", refilter);
picker(byId("rows-tag"), findTags, refilter);
picker(byId("labeller"), (q) => get("labellers", { q }), refilter);
for (const id of ["rows-tag", "labeller"]) onEnter(byId(id), () => byId(id).blur());
byId("labeller").hidden = !SETTING.hasLabellers;
byId("earlier").addEventListener("click", () => turnPage(-1));
byId("later").addEventListener("click", () => turnPage(1));
byId("select-page").addEventListener("click", ({ target }) => select(listing.rows, target.checked));
byId("select-all").addEventListener("click", () => selectAll());
for (const verdict of ["keep", "drop"]) {
  byId(`bulk-${verdict}`).addEventListener("click", () => answerInBulk(verdict));
}
