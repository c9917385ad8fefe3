// What several screens draw.

const MOST_CHIPS = 12;
const MOST_MATCHES = 8;
const CHIP_WORDS = {
  drop: "to drop",
  add: "to add",
  unsure: "unsure",
  missing: "may be missing",
  disputed: "disputed",
};

const figure = (number) => Math.round(number).toLocaleString("en");
const plural = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : share < 1 && share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
const points = (share) => (100 * share).toFixed(1);
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const quiet = (...children) => h("span.quiet", children);
const kbd = (key) => h("kbd", key);
const panel = (title, ...children) => h("section.panel", h("h2", title), children);
// A long name breaks at its separators rather than within a word.
const tagName = (tag) =>
  h(
    "bdi",
    SETTING.tags[tag].split(/(?<=[_:/.])/).map((piece) => [piece, h("wbr")]),
  );
const rowName = (row) => (row.id === String(row.number) ? `Row ${row.number}` : `Row ${row.number} · ${row.id}`);

function link(place, ...children) {
  const href = `#${new URLSearchParams(filled({ ...state.place, ...place }))}`;
  return h("a", { href }, children);
}

function chip({ tag, state: fate, answered }) {
  const words = CHIP_WORDS[fate] && h("span.unseen", ` (${CHIP_WORDS[fate]})`);
  return h(`span.chip.${fate}${answered ? ".answered" : ""}`, { title: CHIP_WORDS[fate] }, tagName(tag), words);
}

function chips(tags) {
  const more = tags.length > MOST_CHIPS && quiet(`and ${tags.length - MOST_CHIPS} more`);
  return h("span.chips", tags.slice(0, MOST_CHIPS).map(chip), more, !tags.length && quiet("no tags"));
}

const plainChips = (tags) => chips(tags.map((tag) => ({ tag, state: "given" })));

function picture(row, column, large) {
  const [src, name] = [address("picture", { row: row.index, column, large }), row.pictures[column]];
  if (!name) return h("span.picture.quiet", "No picture");
  if (state.brokenPictures.includes(src)) return h("span.picture.quiet", `${name} cannot be read`);
  const onerror = () => set({ brokenPictures: [...state.brokenPictures, src] });
  return h("img.picture", { key: src, src, alt: name, onerror });
}

function content(row) {
  return h(
    "div.content",
    row.pictures.length > 0 &&
      h(
        "div.pictures",
        row.pictures.map((_, column) => picture(row, column, true)),
      ),
    row.texts.map(([name, text]) => [row.texts.length > 1 && h("h4", name), h("p.text", { dir: "auto" }, text)]),
    row.fields.length > 0 &&
      h(
        "dl",
        row.fields.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
      ),
  );
}

// A row in a line or two, which opens its own screen.
function brief(row, first) {
  const texts = row.texts.length ? row.texts.map(([, text]) => text) : row.fields.map((field) => field.join(": "));
  const tags = row.tags.toSorted((a, b) => (b.tag === first) - (a.tag === first));
  return link(
    { screen: "row", row: row.index },
    row.pictures.length > 0 && picture(row, 0, false),
    h("span.excerpt", quiet(rowName(row)), " ", h("bdi", texts.join(" · "))),
    chips(tags),
  );
}

const briefs = (rows) =>
  h(
    "ul.briefs",
    rows.map((row) => h("li", brief(row))),
  );

function table(headings, lines) {
  const body = lines.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h(
    "div.scroll",
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((title) => h("th", title)),
        ),
      ),
      h("tbody", body),
    ),
  );
}

// A box that finds one of some `names` by a part of it. `choose` gets its position.
function finder(id, label, names, choose, among = [...names.keys()]) {
  const { text = "", at = 0 } = state.typed[id] ?? {};
  const type = (text, at = 0) => set({ typed: { ...state.typed, [id]: { text, at } } });
  const matches = fold(text) ? matching(names, among, fold(text)) : [];
  const pick = (match) => {
    state.typed = { ...state.typed, [id]: undefined };
    choose(match);
  };
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!text || event.isComposing || !(step || ["Enter", "Escape"].includes(event.key))) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape") type("");
    else if (step) type(text, (at + step + matches.length) % matches.length || 0);
    else if (matches.length && isDeliberate(event, "answer")) pick(matches[at]);
  };
  const option = (match, index) =>
    h(
      `li#${id}-${index}`,
      {
        role: "option",
        "aria-selected": index === at,
        onmousedown: (event) => event.preventDefault(),
        onclick: () => pick(match),
      },
      h("bdi", names[match]),
      names === SETTING.tags && quiet(SETTING.descriptions[match]),
    );
  const aria = {
    role: "combobox",
    "aria-label": label,
    "aria-expanded": Boolean(text),
    "aria-activedescendant": matches.length ? `${id}-${at}` : null,
  };
  return h(
    "div.finder",
    h(`input#${id}`, {
      ...aria,
      placeholder: label,
      autocomplete: "off",
      value: text,
      onkeydown,
      oninput: (event) => type(event.target.value),
    }),
    fold(text) &&
      h("ul", { role: "listbox" }, matches.map(option), !matches.length && h("li.quiet", "No name has these letters.")),
  );
}

const foldedNames = new Map();

function matching(names, among, text) {
  if (!foldedNames.has(names)) foldedNames.set(names, names.map(fold));
  const folded = foldedNames.get(names);
  const rank = (at) => (folded[at] === text ? 0 : folded[at].startsWith(text) ? 1 : 2);
  const found = among.filter((at) => text.split(/\s+/).every((word) => folded[at].includes(word)));
  return found.sort((a, b) => rank(a) - rank(b) || folded[a].length - folded[b].length).slice(0, MOST_MATCHES);
}

// A filter: its box until something is chosen, and then a button that clears it.
function filter(id, label, chosen, names, choose, among) {
  if (chosen === undefined) return finder(id, label, names, choose, among);
  return h(
    `button#${id}.chosen`,
    { onclick: () => choose(null), "aria-label": `Clear the filter ${chosen}` },
    h("bdi", chosen),
    " ✕",
  );
}

function gauge(title, { estimate, low, high }) {
  return h(
    "div.gauge",
    h("p", title, h("b", percent(estimate)), quiet(`${percent(low)} to ${percent(high)}`)),
    h(
      "div.track",
      h("i", { style: `left: ${100 * low}%; width: ${100 * (high - low)}%` }),
      h("b", { style: `left: ${100 * estimate}%` }),
    ),
  );
}

function advice() {
  const { random, firstRandom, fewestRows, read, forecast, mayStop, measured } = state.progress;
  const rise = forecast.gain < 0.0005 ? "next to nothing" : `about ${points(forecast.gain)} points`;
  const next = `${forecast.rows} more rows would probably add ${rise} to the score.`;
  if (mayStop) {
    const finish = state.place.screen !== "finish" && [
      " ",
      link({ screen: "finish" }, "Go to Finish"),
      " to write the cleaned copy.",
    ];
    return h("div#advice.enough", h("b", "You can stop. "), next, finish);
  }
  if (random < firstRandom || !measured) {
    const bar = h("progress", { max: firstRandom, value: String(random), "aria-label": "Random rows answered" });
    return h(
      "div#advice",
      h("b", `First, ${firstRandom} random rows: ${Math.min(random, firstRandom)} done. `),
      "They show how good your tags are.",
      bar,
    );
  }
  const goal =
    read < fewestRows
      ? `The model learns most from the first ${fewestRows}.`
      : "You can stop once that is under 1 point.";
  return h("div#advice", h("b", `Keep going: ${plural(read, "row")} done. `), `${next} ${goal}`);
}

function quality() {
  const { measured, skipped, random, warnings } = state.progress;
  const skips =
    skipped > 0 &&
    h(
      skipped > 0.1 * (random + skipped) ? "p.notice" : "p.quiet",
      link({ ...NO_FILTERS, screen: "rows", show: "skipped" }, `${plural(skipped, "random row")} skipped`),
      ". Your other answers still count, but the ranges are wider for that.",
    );
  const figures = measured?.gain
    ? [
        gauge("Your file", measured.before.f1),
        gauge("Cleaned copy", measured.after.f1),
        h(
          "p.quiet",
          `The score (F1) is 100% if no tag is wrong and none is missing. It is estimated from ${plural(measured.rows, "random row")}, and 9 times in 10 the truth is within the range.`,
        ),
      ]
    : measured && [
        gauge("Wrong in your file", measured.wrong_share),
        h("p", `About ${plural(measured.remaining.estimate, "wrong tag")} would stay in the cleaned copy.`),
        h(
          "p.quiet",
          `This is estimated from ${plural(measured.checks, "random tag")}, and 9 times in 10 the truth is within the range.`,
        ),
      ];
  return h(
    "div#quality",
    figures && panel("How good the tags are", figures),
    skips,
    warnings.map((text) => h("p.notice", text)),
  );
}
