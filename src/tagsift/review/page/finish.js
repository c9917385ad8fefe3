// What the cleaned copy will be, writing it, and files of answers.

const OUTPUTS = {
  unwritten: "No cleaned copy with these changes is written yet. Your own file is never changed.",
  current: "The cleaned copy is written, with exactly these changes.",
  stale: "The answers, the cut or the data have changed since the cleaned copy was written.",
  moved: "The cleaned copy that was written here has been moved or changed.",
};

async function write() {
  const { version } = state.data;
  set({ isWriting: true, fault: "", notes: [] });
  try {
    const { files, warnings } = await request("write", {}, { version }, null);
    state.notes = [`Wrote ${files.join(", ")} in ${SETTING.folder}.`, ...warnings];
  } catch (error) {
    showFault(error);
  }
  await load();
  set({ isWriting: false });
}

async function importFiles(event) {
  const files = [...event.target.files];
  [event.target.value, state.notes] = ["", []];
  for (const file of files) {
    change("import", { name: file.name }, ({ warnings }) => state.notes.push(...warnings), await file.arrayBuffer());
  }
}

function changes({ dropped, added, replaced, oneLabel, rowsChanged, emptied, isCautious, tags }) {
  const count = (id, number, words, show) =>
    h(`div#${id}`, link({ ...NO_FILTERS, screen: "rows", show }, h(`b.${show}`, figure(number)), words));
  const changed = tags.filter(({ drop, add }) => drop + add);
  return panel(
    "What the cleaned copy changes",
    h(
      "div.tally",
      oneLabel && count("replaced", replaced, "labels replaced", "drop"),
      (!oneLabel || dropped > 0) && count("dropped", dropped, "tags dropped", "drop"),
      (!oneLabel || added > 0) && count("added", added, "tags added", "add"),
    ),
    h(
      "p",
      `This changes ${figure(rowsChanged)} of ${plural(SETTING.rows, "row")}`,
      emptied > 0 && `, and leaves ${figure(emptied)} with no tag`,
      ".",
    ),
    isCautious &&
      h("p.notice", "Your answers show no gain from the model's own changes, so it makes only the clearest."),
    changed.length > 0 && tagTable(changed, ["given", "drop", "add"]),
  );
}

function cutPanel({ cut, isCutChosen, oneLabel }) {
  const pending = state.outbox.findLast(({ path }) => path === "cut")?.sent.cut;
  const value = state.typed.cut ?? pending ?? cut;
  const onchange = (event) => {
    state.typed = {};
    state.data = { ...state.data, cut: Number(event.target.value) };
    change("cut", { cut: Number(event.target.value) });
  };
  const oninput = (event) => set({ typed: { cut: Number(event.target.value) } });
  const rule = oneLabel ? "A label can be replaced only if it is" : "A tag is dropped if it is";
  return panel(
    "How much to change",
    h(
      "p#cut-rule",
      oneLabel && !isCutChosen && value === cut
        ? "A label is replaced if another is clearly likelier."
        : [`${rule} less than `, h("b", percent(value)), " likely to fit."],
      " ",
      quiet(isCutChosen ? "A reviewer chose this cut." : "The model chose this."),
    ),
    h("input#cut", {
      type: "range",
      min: 0,
      max: oneLabel ? 0.5 : 1,
      step: 0.01,
      value: String(value),
      oninput,
      onchange,
      "aria-label": "The cut",
    }),
    h(
      "p.spread",
      quiet("Change less"),
      isCutChosen &&
        h("button#auto-cut.plain", { onclick: () => change("cut", { cut: null }) }, "Let the model choose"),
      quiet("Change more"),
    ),
  );
}

function filesPanel({ imports }) {
  const download = (kind, label) =>
    h(`a#export-${kind}.button`, { href: address("export", { kind }), download: `${kind}.csv` }, label);
  const imported = ({ action, name, answers, by }) =>
    h(
      "li.spread",
      h("span", h("bdi", name), quiet(` ${plural(answers, "answer")}, from ${by}`)),
      h("button.plain", { onclick: (event) => isDeliberate(event, "undo") && undo(action) }, "Take back"),
    );
  return panel(
    "Files of answers",
    h("p.quiet", "Import a row check, a spot check or a file of verdicts. Each counts as one more reviewer."),
    h(
      "div.toolbar",
      h("button#import", { onclick: () => byId("import-file").click() }, "Import"),
      download("rows", "Export rows"),
      download("verdicts", "Export verdicts"),
    ),
    h("input#import-file", { type: "file", multiple: true, hidden: true, onchange: importFiles }),
    h("ul#imports", imports.map(imported)),
  );
}

function unplacedPanel({ unplaced }) {
  const said = (values) => values.map(([name, value]) => `${value > 0 ? "+" : "−"}${name}`).join(", ") || "no tags";
  return (
    unplaced.length > 0 &&
    panel(
      `${plural(state.progress.unplaced, "answer")} no longer fit the data`,
      h("p.quiet", "They stay in the store, and count again if their rows come back."),
      h(
        "div#unplaced",
        table(
          ["Row", "By", "Answer", "Why"],
          unplaced.map((old) => [rowName(old), old.by, said(old.values), old.reason]),
        ),
      ),
    )
  );
}

SCREENS.finish = {
  fetch: () => request("finish"),
  draw() {
    const { data, progress, isWriting, notes } = state;
    if (!data) return h("p.empty", "Working out the changes…");
    const isBehind = state.outbox.length > 0 || data.version < state.version;
    const outputs = panel(
      "The cleaned copy",
      h(`p#outputs.${data.outputs}`, OUTPUTS[data.outputs]),
      progress.disputed > 0 &&
        h(
          "p.notice",
          link({ screen: "team" }, `People disagree on ${plural(progress.disputed, "row")}`),
          ". The model decides those until they are settled.",
        ),
      h(
        "button#write.primary",
        { "aria-disabled": isWriting || isBehind, onclick: () => isWriting || isBehind || write() },
        isWriting ? "Writing…" : "Write the cleaned copy",
      ),
      h(
        "div#notes",
        { role: "status" },
        notes.map((text) => h("p.quiet", text)),
      ),
    );
    return h(
      "div.columns",
      advice(),
      h(
        "div.work",
        changes(data),
        outputs,
        cutPanel(data),
        data.examples.length > 0 && panel("The changes that the model is least sure of", briefs(data.examples)),
        unplacedPanel(data),
      ),
      h("div.side", quality(), filesPanel(data)),
    );
  },
};
