// Each screen has what it fetches, and how it is drawn from the state.

const NO_FILTERS = { q: null, tag: null, show: null, labeller: null, start: null };
const PAGE_SIZE = 30;
const SHOWN = {
  all: "All rows",
  given: "In the file",
  drop: "To drop",
  add: "To add",
  unsure: "Unsure",
  missing: "May be missing",
  answered: "Answered",
  open: "Not answered",
  skipped: "Skipped",
};
const SCREENS = {};

const withSide = (work, ...side) => h("div.columns", h("div.work", work), h("div.side", side));

SCREENS.check = {
  fetch: async () => ({ card: await request("next", {}, asking()) }),
  draw({ mode, focus }) {
    const choose = (place) => () => go({ mode: null, focus: null, ...place });
    const modes = h(
      "div.toolbar",
      h("button#guided", { "aria-pressed": !mode && !focus, onclick: choose({}) }, "Most useful rows"),
      h(
        "button#random",
        { "aria-pressed": mode === "random", onclick: choose({ mode: "random" }) },
        "Random rows only",
      ),
      filter(
        "focus",
        "Work on one tag…",
        SETTING.tags[focus],
        SETTING.tags,
        (tag) => {
          document.activeElement.blur();
          choose({ focus: tag })();
        },
        SETTING.liveTags,
      ),
    );
    const nothing =
      state.data &&
      h("p.panel.empty", "Nothing is left to ask here. ", link({ screen: "finish" }, "Go to Finish"), ".");
    return h(
      "div.columns",
      advice(),
      h("div.work", state.card ? cardPanel() : nothing),
      h("div.side", quality(), panel("What to check", modes)),
    );
  },
};

SCREENS.row = {
  fetch: async ({ row }) => ({ card: await request("row", { row, after: state.version }) }),
  draw: () => h("div.work.narrow", state.card && cardPanel()),
};

const listing = ({ q, tag, show, labeller, start }) => ({ q, tag, show, labeller, start, after: state.version });
const refilter = (changes) => go({ start: null, ...changes });

function select(rows, seen) {
  set({ selected: rows.length ? { rows, seen: Math.min(seen, state.selected?.seen ?? seen) } : null });
}

function bulkBar(place, { total }) {
  const { selected } = state;
  const selectAll = () =>
    request("rows", { ...listing(place), indices: true }).then(
      ({ rows, seen }) => state.place === place && select(rows, seen),
      showFault,
    );
  const mark = (value) => () => {
    state.selected = null;
    change("bulk", { ...selected, tag: Number(place.tag), value });
  };
  return h(
    "span.toolbar",
    h(
      "button#select-all.plain",
      { onclick: selected ? () => select([]) : selectAll },
      selected ? "Select none" : `Select all ${figure(total)}`,
    ),
    selected && h("button#bulk-keep.add", { onclick: mark(1) }, `It fits these ${figure(selected.rows.length)}`),
    selected && h("button#bulk-drop.drop", { onclick: mark(-1) }, "It does not fit them"),
  );
}

function rowList(place, data) {
  const chosen = new Set(state.selected?.rows);
  const box = (row) => {
    const onchange = () => select(chosen.delete(row.index) ? [...chosen] : [...chosen, row.index], data.seen);
    return h("input", {
      type: "checkbox",
      checked: chosen.has(row.index),
      onchange,
      "aria-label": `Select ${rowName(row)}`,
    });
  };
  const hidden = data.unfiltered - data.total;
  const clear = link({ ...NO_FILTERS, q: place.q }, "Clear the filters");
  const turn = (id, start, label) =>
    h(`button#${id}.plain`, { disabled: start < 0 || start >= data.total, onclick: () => go({ start }) }, label);
  return h(
    "section.panel.list",
    h(
      "div.list-head",
      h(
        "span#found",
        h("b", plural(data.total, "row")),
        data.isExact && quiet(" with this id or number. In quotes, it is sought as text."),
      ),
      place.tag ? data.total > 0 && bulkBar(place, data) : quiet("Choose a tag to answer many rows at once."),
    ),
    h(
      "ul#rows.briefs",
      data.rows.map((row) => h("li", { key: row.index }, place.tag && box(row), brief(row, Number(place.tag)))),
    ),
    !data.total &&
      h(
        "p.empty",
        hidden ? [`The filters hide ${plural(hidden, "row")}. `, clear, "."] : "No row has all of these words.",
      ),
    data.total > PAGE_SIZE &&
      h(
        "div.pager",
        turn("earlier", data.start - PAGE_SIZE, "← Back"),
        quiet(`${figure(data.start + 1)} to ${figure(data.start + data.rows.length)}`),
        turn("later", data.start + PAGE_SIZE, "Next →"),
      ),
  );
}

const searchBox = (label, name) =>
  h("input#search", {
    type: "search",
    maxlength: 500,
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    value: state.place[name] ?? "",
    oninput: (event) => refilter({ [name]: event.target.value }),
  });

SCREENS.rows = {
  fetch: (place) => request("rows", listing(place)),
  draw: (place) => [
    h(
      "div.toolbar.filters",
      searchBox("Search text, tags, an id or a row number", "q"),
      filter("tag", "Any tag", SETTING.tags[place.tag], SETTING.tags, (tag) => refilter({ tag }), SETTING.liveTags),
      SETTING.labellers.length > 0 &&
        filter("labeller", "Any labeller", place.labeller, SETTING.labellers, (at) =>
          refilter({ labeller: SETTING.labellers[at] }),
        ),
      h(
        "select#show",
        {
          "aria-label": "Show",
          value: place.show ?? "all",
          onchange: (event) => refilter({ show: event.target.value }),
        },
        Object.entries(SHOWN).map(([value, label]) => h("option", { value }, label)),
      ),
    ),
    h(
      "p#legend.chips",
      ["drop", "add", "unsure", "missing"].map((fate) => h(`span.chip.${fate}`, CHIP_WORDS[fate])),
      h("span.chip.given.answered", "answered"),
    ),
    state.data && rowList(place, state.data),
  ],
};

// Each count opens the very rows that it counts.
function tagTable(tags, columns) {
  const count = (line, show) =>
    line[show] ? link({ ...NO_FILTERS, screen: "rows", tag: line.tag, show }, figure(line[show])) : quiet("0");
  const name = ({ tag }) => [
    link({ screen: "check", mode: null, focus: tag }, tagName(tag)),
    h("span.description", SETTING.descriptions[tag]),
  ];
  return table(
    ["Tag", ...columns.map((show) => SHOWN[show])],
    tags.map((line) => [name(line), ...columns.map((show) => count(line, show))]),
  );
}

SCREENS.tags = {
  fetch: ({ find }) => request("tags", { q: find, after: state.version }),
  draw: () => [
    h("div.toolbar.filters", searchBox("Search tags", "find")),
    state.data &&
      h(
        "p.quiet",
        `${plural(state.data.total, "tag")}, the most changed first. A name starts questions on that tag, and a count opens its rows.`,
      ),
    state.data &&
      h(
        "section#tags.panel.list",
        tagTable(state.data.tags, ["given", "drop", "add", "unsure", "missing", "answered"]),
      ),
  ],
};

SCREENS.team = {
  fetch: () => request("team", { after: state.version }),
  draw() {
    if (!state.data) return "";
    const { rows, disputed, agreement, reviewers } = state.data;
    const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const disputes = disputed
      ? panel(
          `${plural(disputed, "row")} on which people disagree`,
          h("p.quiet", "Open one to settle it. Until then, the disputed tags count as unanswered."),
          briefs(rows),
        )
      : h("p.panel.empty", "No disagreement. Colleagues open this same address, each under their own name.");
    return withSide(
      h("div#disputes", disputes),
      panel(
        "Agreement",
        agreement
          ? gauge(`On ${plural(agreement.rows, "row")} answered twice`, agreement)
          : quiet("One card in ten is a colleague's, asked again. None has been yet."),
      ),
      panel(
        "Reviewers",
        h(
          "ul#reviewers",
          reviewers.map(({ name, answers, last }) =>
            h("li", h("b", h("bdi", name)), quiet(` ${plural(answers, "answer")}, the last ${when(last)}`)),
          ),
        ),
        !reviewers.length && quiet("Nobody has answered yet."),
      ),
    );
  },
};
