// The queue: filtering, moving through it, and the keys.

const PAGE_SIZE = 8;
const byId = (id) => document.getElementById(id);
const ledger = new Ledger(DATA);
const filters = ["search", "order", "tag", "state"].map(byId);
const [search, order, tagFilter, stateFilter] = filters;

let queue = [];
let position = 0;

for (const item of DATA.items) item.key = Ledger.key(DATA.rows[item.row].number, item.tag);

function isChecked(item) {
  return item.checked || Boolean(ledger.get(item.key));
}

function searchable(item) {
  const row = DATA.rows[item.row];
  const tags = [item.tag, ...Object.values(row.tags).flat()].map((tag) => DATA.tags[tag]);
  const values = [...row.texts, ...row.fields].map(([, value]) => value);
  return [rowName(row), ...tags, ...values].join("\n").toLowerCase();
}

function matches(item, words) {
  if (item.given === (order.value === "missing")) return false;
  if (tagFilter.value && item.tag !== Number(tagFilter.value)) return false;
  const state = isChecked(item) ? "checked" : "open";
  if (!["", state, !item.checked && item.verdict].includes(stateFilter.value)) return false;
  return words.every((word) => (item.searchable ??= searchable(item)).includes(word));
}

function refilter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  queue = DATA.items.filter((item) => matches(item, words));
  if (order.value === "suspect") {
    queue.sort((a, b) => a.checked - b.checked || a.confidence - b.confidence);
  }
  goTo(queue.findIndex((item) => !isChecked(item)));
}

function showOnly(orderName, tag = "") {
  [search.value, order.value, tagFilter.value, stateFilter.value] = ["", orderName, tag, ""];
  refilter();
}

function goTo(index) {
  position = Math.max(0, Math.min(index, queue.length - 1));
  draw();
}

function queueEntry(item, index) {
  const verdict = ledger.get(item.key)?.verdict;
  const row = DATA.rows[item.row];
  const mark = { keep: "✓ keep", drop: "✕ drop" }[verdict] ?? item.confidence.toFixed(2);
  const button = element(
    "button",
    verdict,
    element("b", "", DATA.tags[item.tag]),
    element("span", "mark", mark),
    element("span", "excerpt", row.texts.length ? excerpt(row).slice(0, 120) : rowName(row)),
  );
  if (index === position) button.setAttribute("aria-current", "true");
  button.addEventListener("click", () => {
    goTo(index);
    byId("card").focus({ preventScroll: true });
  });
  return element("li", "", button);
}

function draw() {
  const item = queue[position];
  const first = position - (position % PAGE_SIZE);
  const page = queue.slice(first, first + PAGE_SIZE);
  const nothing = element("p", "empty", "No tag on this page matches these filters.");
  byId("queue").replaceChildren(...page.map((entry, index) => queueEntry(entry, first + index)));
  byId("evidence").replaceChildren(...(item ? drawEvidence(item, ledger) : [nothing]));
  const length = queue.length.toLocaleString("en");
  byId("position").textContent = item ? `${position + 1} of ${length}` : "";

  const { keep, drop } = ledger.counts();
  byId("progress").textContent = keep + drop
    ? `${keep + drop} checked: ${keep} keep, ${drop} drop`
    : "Nothing checked yet";
  const labels = order.value === "missing" ? ["Add", "Leave out"] : ["Keep", "Drop"];
  ["keep", "drop"].forEach((verdict, index) => {
    byId(verdict).firstElementChild.textContent = labels[index];
    byId(verdict).disabled = !item;
    byId(verdict).setAttribute("aria-pressed", ledger.get(item?.key)?.verdict === verdict);
  });
  byId("undo").disabled = !ledger.canUndo();
  byId("save").disabled = keep + drop === 0;
  byId("previous").disabled = position === 0;
  byId("next").disabled = position >= queue.length - 1;
  byId("no-storage").hidden = ledger.stored;
}

function say(message) {
  byId("status").textContent = message;
}

function answer(verdict) {
  const item = queue[position];
  if (!item) return;
  const { number, id } = DATA.rows[item.row];
  ledger.record({ row: number, id, tag: item.tag, verdict, kind: item.given ? "given" : "suggested" });
  const words = item.given ? { keep: "Kept", drop: "Dropped" } : { keep: "Added", drop: "Left out" };
  const done = queue.every(isChecked) ? " That was the last in this list." : "";
  say(`${words[verdict]} ${DATA.tags[item.tag]} on row ${number}.${done}`);
  const next = queue.findIndex((other, index) => index > position && !isChecked(other));
  goTo(next < 0 ? position + 1 : next);
}

function undo() {
  const key = ledger.undo();
  if (!key) return;
  const item = DATA.items.find((other) => other.key === key);
  if (item && !queue.includes(item)) showOnly(item.given ? "teaching" : "missing");
  const [row, tag] = key.split(":");
  say(`Undid ${DATA.tags[tag]} on row ${row}.`);
  goTo(item ? queue.indexOf(item) : position);
}

function save() {
  ledger.load();
  const link = element("a");
  link.href = URL.createObjectURL(new Blob([ledger.toCsv()], { type: "text/csv" }));
  link.download = "verdicts.csv";
  link.click();
  ledger.unsaved = false;
  say("Saved verdicts.csv with your downloads.");
}

function revealReview() {
  byId("review").scrollIntoView();
  byId("card").focus({ preventScroll: true });
}

function questionIsInView() {
  const { top, bottom } = byId("evidence").getBoundingClientRect();
  return top < innerHeight - 40 && bottom > 80;
}

const ACTIONS = {
  keep: () => answer("keep"),
  drop: () => answer("drop"),
  undo,
  save,
  previous: () => goTo(position - 1),
  next: () => goTo(position + 1),
};
const KEYS = { k: "keep", d: "drop", u: "undo", arrowleft: "previous", arrowright: "next" };

function onKey(event) {
  const key = event.key.toLowerCase();
  if (event.target === search) {
    if (key === "enter" && !event.isComposing) revealReview();
    return;
  }
  if (event.target.matches("select") || event.altKey) return;
  const withControl = event.ctrlKey || event.metaKey;
  const action = withControl ? key === "z" && !event.shiftKey && "undo" : KEYS[key];
  const isMove = key.startsWith("arrow");
  if (key === "/" && !withControl) search.focus();
  else if (!action || (isMove && !questionIsInView())) return;
  // No verdict on a tag that cannot be seen, nor from a key that is held down.
  else if (!questionIsInView()) revealReview();
  else if (isMove || !event.repeat) ACTIONS[action]();
  event.preventDefault();
}

function startReview() {
  const options = DATA.tags.map((name, tag) => new Option(name, tag));
  const list = document.createDocumentFragment();
  for (const option of options.sort((a, b) => a.text.localeCompare(b.text))) list.append(option);
  tagFilter.append(list);

  for (const [id, action] of Object.entries(ACTIONS)) byId(id).addEventListener("click", action);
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
    if (ledger.unsaved && !ledger.stored) event.preventDefault();
  });
  refilter();
}

startReview();
