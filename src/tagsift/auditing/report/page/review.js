// The report's queue: filtering, moving through it, and the keys.

const DATA = JSON.parse(byId("data").textContent);
const PAGE_SIZE = 8;
const STATES = { unsaved: "not saved yet", saved: "saved", applied: "applied in this audit" };
const ledger = new Ledger(DATA);
const filters = ["search", "order", "tag", "state"].map(byId);
const [search, order, tagFilter, stateFilter] = filters;

let queue = [];
// One past the last item is the end of the list, where the keys give no verdict.
let position = 0;

for (const item of DATA.items) item.cell = Ledger.cell(DATA.rows[item.row].number, item.tag);

function checkOf(item) {
  const applied = item.checked ? { verdict: item.verdict, state: "applied" } : undefined;
  return ledger.get(item.cell) ?? applied;
}

// A row with the person's verdicts in place of the model's, and with the tags that they added.
function reviewed(index) {
  const row = DATA.rows[index];
  const tags = new Map();
  for (const verdict of ["keep", "unsure", "drop"]) {
    for (const tag of row.tags[verdict]) tags.set(tag, { name: DATA.tags[tag], verdict });
  }
  for (const { tag, verdict } of ledger.onRow(row.number)) {
    if (tags.has(tag) || verdict === "keep") tags.set(tag, { name: DATA.tags[tag], verdict, checked: true });
  }
  return { ...row, tags: [...tags.values()] };
}

// The same folding as tagsift.review.search.fold.
function fold(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "");
  const letters = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };
  return plain.replace(/[ßæœøłđıς]/g, (letter) => letters[letter]);
}

function searchable(item) {
  const row = DATA.rows[item.row];
  const tags = [item.tag, ...Object.values(row.tags).flat()].map((tag) => DATA.tags[tag]);
  const values = [...row.texts, ...row.fields].map(([, value]) => value);
  return fold([row.id, ...tags, ...values].join("\n"));
}

// An id or a row's number means that row alone. In quotes, it is sought as text.
function finder(query) {
  const text = fold(query.trim());
  const number = Number(/^(?:row\s*|#)?(\d+)$/.exec(text)?.[1]);
  const isNamed = (row) => row.number === number || (row.foldedId ??= fold(row.id)) === text;
  if (text && (number <= DATA.last || Object.values(DATA.rows).some(isNamed))) {
    return (item) => isNamed(DATA.rows[item.row]);
  }
  const words = [...text.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, quoted]) => quoted ?? word);
  return (item) => words.every((word) => (item.searchable ??= searchable(item)).includes(word));
}

function passesMenus(item) {
  if (item.given === (order.value === "missing")) return false;
  if (tagFilter.value && item.tag !== Number(tagFilter.value)) return false;
  const check = checkOf(item);
  const states = ["", check ? "checked" : "open", check?.state, !item.checked && item.verdict];
  return states.includes(stateFilter.value);
}

function refilter() {
  queue = DATA.items.filter(passesMenus).filter(finder(search.value));
  if (order.value === "suspect") {
    queue.sort((a, b) => a.checked - b.checked || a.confidence - b.confidence);
  }
  goTo(queue.findIndex((item) => !checkOf(item)));
}

function showOnly(orderName, tag = "") {
  [search.value, order.value, tagFilter.value, stateFilter.value] = ["", orderName, tag, ""];
  refilter();
}

function goTo(index) {
  position = Math.max(0, Math.min(index, queue.length));
  draw();
}

function queueEntry(item, index) {
  const check = checkOf(item);
  const row = DATA.rows[item.row];
  const mark = check
    ? element("span", `mark state ${check.state}`, { keep: "✓ keep", drop: "✕ drop" }[check.verdict])
    : element("span", "mark", chance(item.confidence));
  if (check) mark.append(element("small", "", check.state));
  const button = element(
    "button",
    check?.verdict,
    element("b", "", DATA.tags[item.tag]),
    mark,
    element("span", "excerpt", row.texts.length ? excerpt(row).slice(0, 120) : rowName(row)),
  );
  if (index === position) button.setAttribute("aria-current", "true");
  button.addEventListener("click", () => {
    goTo(index);
    byId("card").focus({ preventScroll: true });
  });
  return element("li", "", button);
}

function evidence(item) {
  const [check, tag, row] = [checkOf(item), DATA.tags[item.tag], reviewed(item.row)];
  const remarks = [
    check && `You said ${check.verdict}, ${STATES[check.state]}`,
    !item.checked && modelsOpinion(item),
    votesFor(item),
  ];
  return [
    ...question({ tag, given: item.given, row, remarks }),
    ...similarRows(row.similar.map(reviewed), tag),
  ];
}

function ending() {
  if (!queue.length) {
    const hint = search.value && quiet("To find a number in the text, put it in quotes.");
    return [element("div", "empty", element("p", "", "No tag on this page matches these filters."), hint)];
  }
  const open = queue.filter((item) => !checkOf(item)).length;
  const rest = open ? `You skipped ${plural(open, "tag")}.` : "Every tag in it is checked.";
  const advice = quiet(`${rest} Save your verdicts, or choose another list.`);
  return [element("div", "empty", element("h3", "", "This list is finished"), advice)];
}

function drawProgress() {
  const counts = ledger.counts();
  const { keep, drop } = counts;
  byId("progress").textContent = keep + drop
    ? `${keep + drop} checked: ${keep} keep, ${drop} drop`
    : "Nothing checked yet";
  const states = Object.keys(STATES).filter((state) => counts[state]);
  byId("states").replaceChildren(
    ...states.map((state) => element("span", `state ${state}`, `${counts[state]} ${state}`)),
  );
  byId("save").disabled = keep + drop === 0;
  byId("no-storage").hidden = ledger.canStore;
  byId("unplaced").hidden = !ledger.nUnplaced;
  byId("unplaced").firstElementChild.textContent = plural(ledger.nUnplaced, "unsaved verdict");
}

function draw() {
  const item = queue[position];
  const shown = Math.max(Math.min(position, queue.length - 1), 0);
  const first = shown - (shown % PAGE_SIZE);
  const page = queue.slice(first, first + PAGE_SIZE);
  byId("queue").replaceChildren(...page.map((entry, index) => queueEntry(entry, first + index)));
  byId("evidence").replaceChildren(...(item ? evidence(item) : ending()));
  byId("position").textContent = item ? `${position + 1} of ${figure(queue.length)}` : "";
  for (const verdict of ["keep", "drop"]) {
    byId(verdict).firstElementChild.textContent = wordsFor(order.value !== "missing")[verdict];
    byId(verdict).disabled = !item;
    byId(verdict).setAttribute("aria-pressed", Boolean(item) && checkOf(item)?.verdict === verdict);
  }
  byId("undo").disabled = ledger.lastStep() < 0;
  byId("previous").disabled = position === 0;
  byId("next").disabled = !item;
  drawProgress();
}

function say(message) {
  byId("status").textContent = message;
}

function answer(verdict) {
  const item = queue[position];
  if (!item) return;
  const { number, id } = DATA.rows[item.row];
  ledger.record({ row: number, id, tag: item.tag, verdict, kind: item.given ? "given" : "suggested" });
  say(`${wordsFor(item.given).done[verdict]} ${DATA.tags[item.tag]} on row ${number}.`);
  const next = queue.findIndex((other, index) => index > position && !checkOf(other));
  goTo(next < 0 ? queue.length : next);
}

function undo() {
  const cell = ledger.undo();
  if (!cell) return;
  const item = DATA.items.find((other) => other.cell === cell);
  if (item && !queue.includes(item)) showOnly(item.given ? "teaching" : "missing");
  const [row, tag] = cell.split(":");
  say(`Undid ${DATA.tags[tag]} on row ${row}.`);
  goTo(item ? queue.indexOf(item) : position);
}

function save() {
  download("verdicts.csv", ledger.save());
  say("Saved verdicts.csv with your downloads.");
  draw();
}

function revealReview() {
  byId("review").scrollIntoView();
  byId("card").focus({ preventScroll: true });
}

const VERDICT_ACTIONS = { keep: () => answer("keep"), drop: () => answer("drop"), undo };
const ACTIONS = { save, previous: () => goTo(position - 1), next: () => goTo(position + 1) };
const KEYS = { k: "keep", d: "drop", u: "undo", arrowleft: "previous", arrowright: "next" };

function onKey(event) {
  if (event.target === search && event.key === "Enter" && !event.isComposing) revealReview();
  const key = shortcut(event);
  const [move, verdict] = [ACTIONS[KEYS[key]], VERDICT_ACTIONS[KEYS[key]]];
  const canSee = isInView(byId("evidence"));
  if (key === "/") search.focus();
  else if (move && canSee) move();
  else if (!verdict) return;
  // No verdict on a tag that cannot be seen, nor from a key that is held down.
  else if (!canSee) revealReview();
  else if (!event.repeat) verdict();
  event.preventDefault();
}

function startReview() {
  const options = DATA.tags.map((name, tag) => new Option(name, tag));
  const list = document.createDocumentFragment();
  for (const option of options.sort((a, b) => a.text.localeCompare(b.text))) list.append(option);
  tagFilter.append(list);

  for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);
  for (const [id, action] of Object.entries(VERDICT_ACTIONS)) onPress(byId(id), byId("card"), action);
  for (const filter of filters) filter.addEventListener("input", refilter);
  // After a choice by mouse, the keys must judge tags and not pick another option.
  let usingMouse = false;
  addEventListener("pointerdown", () => (usingMouse = true));
  addEventListener("keydown", () => (usingMouse = false), true);
  for (const select of [order, tagFilter, stateFilter]) {
    select.addEventListener("change", () => usingMouse && byId("card").focus({ preventScroll: true }));
  }
  byId("tags").addEventListener("click", ({ target }) => {
    if (!("tag" in target.dataset)) return;
    showOnly("suspect", target.dataset.tag);
    revealReview();
  });
  byId("review-missing")?.addEventListener("click", () => {
    showOnly("missing");
    revealReview();
  });
  addEventListener("keydown", onKey);
  addEventListener("storage", () => {
    ledger.load();
    draw();
  });
  addEventListener("beforeunload", (event) => {
    if (!ledger.canStore && ledger.counts().unsaved) event.preventDefault();
  });
  refilter();
}

startReview();
