// What the report and the live review both draw. Users' text only ever becomes text nodes.
//
// A row is { number, id, texts, fields, pictures, tags }, and each of its tags is
// { name, verdict, checked }. A tag with no verdict is drawn plainly, as a blind check needs.

const MOST_CHIPS = { own: 80, similar: 10 };
const WORDS = {
  given: { keep: "Keep", drop: "Drop", done: { keep: "Kept", drop: "Dropped" } },
  missing: { keep: "Add", drop: "Leave out", done: { keep: "Added", drop: "Left out" } },
};

const byId = (id) => document.getElementById(id);
const figure = (number) => Math.round(number).toLocaleString("en");
const plural = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
// No model is certain.
const chance = (value) => (value < 0.01 ? "<0.01" : value > 0.99 ? ">0.99" : value.toFixed(2));
const wordsFor = (isGiven) => (isGiven ? WORDS.given : WORDS.missing);
const quiet = (...children) => element("span", "quiet", ...children);

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function chip({ name, verdict, checked }, isSubject = false) {
  const node = element("span", `chip ${verdict ?? "plain"}`, element("bdi", "", name));
  node.classList.toggle("checked", Boolean(checked));
  node.classList.toggle("subject", isSubject);
  if (verdict === "missing") node.title = "Suggested";
  else if (verdict === "disputed") node.title = "Reviewers disagree";
  else if (verdict) node.title = `${checked ? "A person" : "The model"} says ${verdict}`;
  return node;
}

function chips(tags, most, subject) {
  const ordered = tags.toSorted((a, b) => (b.name === subject) - (a.name === subject));
  const nodes = ordered.slice(0, most).map((tag) => chip(tag, tag.name === subject));
  if (tags.length > most) nodes.push(quiet(`and ${tags.length - most} more`));
  return nodes.length ? nodes : [quiet("none")];
}

function rowName(row) {
  return row.id === String(row.number) ? `Row ${row.number}` : `Row ${row.number} · ${row.id}`;
}

function excerpt(row) {
  const texts = row.texts.map(([, text]) => text);
  return (texts.length ? texts : row.fields.map((field) => field.join(": "))).join(" · ");
}

function picture(source) {
  const absent = element("span", "picture quiet", "No picture");
  if (!source) return absent;
  const node = Object.assign(element("img", "picture"), { src: source, alt: "The row's picture" });
  node.addEventListener("error", () => node.replaceWith(absent));
  return node;
}

function content(row) {
  const named = row.texts.length > 1;
  const texts = row.texts.map(([name, text]) => {
    const words = Object.assign(element("span", "words", text), { dir: "auto" });
    return element("p", "text", named && element("span", "label", name), words);
  });
  const fields = row.fields.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)),
  );
  const pictures = row.pictures.length && element("div", "pictures", ...row.pictures.map(picture));
  return element("div", "content", pictures, ...texts, fields.length && element("dl", "", ...fields));
}

// A row in a line or two.
function brief(row, subject) {
  return element(
    "div",
    "brief",
    row.pictures.length && picture(row.pictures[0]),
    element("p", "excerpt", quiet(rowName(row)), " ", element("bdi", "", excerpt(row))),
    element("div", "chips", ...chips(row.tags, MOST_CHIPS.similar, subject)),
  );
}

function similarRows(rows, tag) {
  if (!rows.length) return [];
  const having = rows.filter((row) => row.tags.some(({ name }) => name === tag)).length;
  return [
    element("h4", "", `Similar rows · ${having} of ${rows.length} given this tag`),
    element("ul", "similar", ...rows.map((row) => element("li", "", brief(row, tag)))),
  ];
}

function modelsOpinion({ given, verdict, confidence }) {
  const opinion = verdict === "unsure" ? "is unsure" : `says ${verdict}`;
  return `Model ${given ? opinion : "suggests it"}, confidence ${chance(confidence)}`;
}

function votesFor({ votes, voters }) {
  return votes === undefined ? "" : `Votes: ${votes}${voters ? ` of ${voters}` : ""}`;
}

function question({ tag, given, row, remarks }) {
  const [before, after] = given ? ["Does ", " belong on this row?"] : ["Does this row lack ", "?"];
  const others = row.tags.filter(({ name }) => name !== tag);
  return [
    element("h3", "", before, element("mark", "", element("bdi", "", tag)), after),
    element("p", "quiet", [rowName(row), ...remarks].filter(Boolean).join(" · ")),
    content(row),
    element("div", "chips", element("h4", "", "Other tags"), ...chips(others, MOST_CHIPS.own)),
  ];
}

// A button that moves on to another tag must act once for each intention. So the second click of a
// double click and a held Enter do nothing, and after a click the focus goes to `rest`, where
// Space and Enter are harmless.
const DOUBLE_TAP = { milliseconds: 250, pixels: 24 };
// Of any button, since the first tap may have put another in its place.
let lastClick = { timeStamp: -Infinity };

function isSecondClick(event) {
  const distance = Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY);
  const isSoon = event.timeStamp - lastClick.timeStamp < DOUBLE_TAP.milliseconds;
  lastClick = event;
  return event.detail > 1 || (isSoon && distance < DOUBLE_TAP.pixels);
}

function onPress(button, rest, action) {
  button.addEventListener("keydown", (event) => {
    if (event.repeat && ["Enter", " "].includes(event.key)) event.preventDefault();
  });
  button.addEventListener("click", (event) => {
    if (event.detail) {
      rest.focus({ preventScroll: true });
      if (isSecondClick(event)) return;
    }
    action();
  });
}

// The name of the shortcut that was pressed, unless the key is being typed into something.
function shortcut(event) {
  if (event.altKey || event.target.matches("input:not([type=checkbox]), select")) return undefined;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) return key === "z" && !event.shiftKey ? "u" : undefined;
  return key;
}

function isInView(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return top < innerHeight - 40 && bottom > 80;
}

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "text/csv" }));
  Object.assign(element("a"), { href, download: name }).click();
}
