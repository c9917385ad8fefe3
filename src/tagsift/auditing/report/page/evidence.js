// Draws one tag with its evidence. Users' text only ever becomes text nodes.

const DATA = JSON.parse(document.getElementById("data").textContent);
const MOST_CHIPS = { own: 80, similar: 10 };

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

function chip(tag, kind, isSubject = false) {
  const node = element("span", `chip ${kind}${isSubject ? " subject" : ""}`, DATA.tags[tag]);
  node.title = kind === "missing" ? "Suggested" : `Verdict: ${kind}`;
  return node;
}

function rowName(row) {
  return row.id === String(row.number) ? `Row ${row.number}` : `Row ${row.number} · ${row.id}`;
}

function excerpt(row) {
  const texts = row.texts.map(([, text]) => text);
  return (texts.length ? texts : row.fields.map((field) => field.join(": "))).join(" · ");
}

// A row's tags, each under the person's verdict if there is one, otherwise the model's.
function chips(row, subject, ledger, { withSubject, most }) {
  const tags = ["keep", "unsure", "drop"]
    .flatMap((verdict) => row.tags[verdict].map((tag) => [tag, verdict]))
    .filter(([tag]) => withSubject || tag !== subject)
    .sort(([a], [b]) => (b === subject) - (a === subject));
  const nodes = tags.slice(0, most).map(([tag, verdict]) => {
    const checked = ledger.get(Ledger.key(row.number, tag))?.verdict;
    return chip(tag, checked ?? verdict, tag === subject);
  });
  if (tags.length > most) nodes.push(element("span", "quiet", `and ${tags.length - most} more`));
  return nodes.length ? nodes : [element("span", "quiet", "none")];
}

function opinion(item, checked) {
  const confidence = `confidence ${item.confidence.toFixed(2)}`;
  const parts = [];
  if (checked) parts.push(`You said ${checked}`);
  if (item.checked && !checked) parts.push(`You said ${item.verdict}`);
  if (!item.checked) {
    parts.push(`Model ${item.given ? `says ${item.verdict}` : "suggests it"}, ${confidence}`);
  }
  if ("votes" in item) {
    parts.push(item.voters ? `Votes: ${item.votes} of ${item.voters}` : `Votes: ${item.votes}`);
  }
  return parts.join(" · ");
}

function content(row) {
  const named = row.texts.length > 1;
  const texts = row.texts.map(([name, text]) =>
    element("p", "text", named && element("span", "label", name), element("bdi", "", text)),
  );
  const fields = row.fields.map(([name, value]) =>
    element("div", "", element("dt", "", name), element("dd", "", value)),
  );
  return [...texts, fields.length && element("dl", "", ...fields)];
}

function similarRows(row, tag, ledger) {
  const others = row.similar.map((index) => DATA.rows[index]);
  if (!others.length) return [element("h4", "", "No similar row was found")];
  const having = others.filter((other) => Object.values(other.tags).flat().includes(tag)).length;
  const options = { withSubject: true, most: MOST_CHIPS.similar };
  const entries = others.map((other) =>
    element(
      "li",
      "",
      element("p", "excerpt", element("span", "quiet", rowName(other)), " ", excerpt(other)),
      element("div", "chips", ...chips(other, tag, ledger, options)),
    ),
  );
  return [
    element("h4", "", `Similar rows · ${having} of ${others.length} given this tag`),
    element("ul", "similar", ...entries),
  ];
}

function drawEvidence(item, ledger) {
  const row = DATA.rows[item.row];
  const question = item.given ? ["Does ", " belong on this row?"] : ["Does this row lack ", "?"];
  const otherTags = chips(row, item.tag, ledger, { withSubject: false, most: MOST_CHIPS.own });
  return [
    element("h3", "", question[0], element("mark", "", DATA.tags[item.tag]), question[1]),
    element("p", "quiet", `${rowName(row)} · ${opinion(item, ledger.get(item.key)?.verdict)}`),
    element("div", "content", ...content(row)),
    element("div", "chips", element("h4", "", "Other tags"), ...otherTags),
    ...similarRows(row, item.tag, ledger),
  ];
}
