// The cut, the outputs, and verdicts files in and out.

const UNPLACED_COLUMNS = ["Row then", "Tag", "Answer", "By", "Why"].map((title) => ({ title }));
const OUTPUTS = {
  unwritten: "This review has not written the cleaned copy yet.",
  stale: "The cleaned copy is older than your answers or the cut.",
  current: "The cleaned copy is written, with every answer.",
};
const finish = { unplaced: [], savedCut: Promise.resolve() };

function drawHistogram({ drop, keep }) {
  const tallest = Math.max(...drop.map((count, bin) => count + keep[bin]), 1);
  const bars = drop.map((nDropped, bin) => {
    const count = nDropped + keep[bin];
    const bar = element("div", "", element("span", "keep"), element("span", "drop"));
    // On a square-root scale, or the sure tags would dwarf those near the cut.
    bar.style.height = `${100 * Math.sqrt(count / tallest)}%`;
    [bar.firstChild.style.flexGrow, bar.lastChild.style.flexGrow] = [keep[bin], nDropped];
    bar.title = plural(count, "unchecked tag");
    return bar;
  });
  byId("histogram").replaceChildren(...bars);
}

function drawExamples(list, examples) {
  const entries = examples.map(({ tag, row }) =>
    element("li", "", button("row", brief(drawable(row), tag), () => openEditor(row.index))),
  );
  list.replaceChildren(...(entries.length ? entries : [element("li", "quiet", "None.")]));
}

function drawOutputs(state) {
  Object.assign(byId("outputs"), { className: state, textContent: OUTPUTS[state] });
}

function drawCut(view) {
  const { verdicts, added, emptied, spared } = view;
  const exempt = spared ? ` Kept below the cut, for want of evidence or by your options: ${figure(spared)}.` : "";
  if (document.activeElement !== byId("cut")) byId("cut").value = view.cut;
  byId("cut-value").textContent = `Drop below ${view.cut.toFixed(2)}`;
  byId("cut-title").replaceChildren(element("b", "", figure(verdicts.drop)), ` of ${plural(total(verdicts), "tag")} would be dropped`);
  byId("cut-effects").textContent = `Rows that lose their last tag: ${figure(emptied)}. Tags added: ${figure(added)}.${exempt} Your answers hold at any cut.`;
  const worst = view.worst.map(([name, count]) => element("span", "chip plain", element("bdi", "", name), ` · ${figure(count)}`));
  byId("cut-worst").replaceChildren(worst.length ? element("h4", "", "Most dropped") : "", ...worst);
  drawOutputs(view.outputs);
  drawHistogram(view.histogram);
  drawMeasured(byId("cut-measured"), view.measured, verdicts);
  drawExamples(byId("last-dropped"), view.lastDropped);
  drawExamples(byId("first-kept"), view.firstKept);
}

// Each takes a refit, and a drag of the slider asks for many.
const loadCut = oneAtATime(loader((at) => get("cut", at === undefined ? {} : { at }), drawCut));

// Each move is saved after the one before it, so that the last one stands.
function saveCut() {
  const cut = Number(byId("cut").value);
  finish.savedCut = finish.savedCut.then(() => post("cut", { cut })).then(
    () => {
      say(`The cut is ${cut.toFixed(2)}.`, true);
      loadCut();
    },
    (error) => showFault(`Not saved. ${error.message}`),
  );
}

const loadUnplaced = loader(
  () => get("unplaced", { start: finish.unplaced.length }),
  ({ total, answers }) => {
    finish.unplaced.push(...answers);
    const lines = finish.unplaced.map((each) => [rowName(each), each.tag, each.verdict, `${each.by}, ${when(each.time)}`, each.reason]);
    byId("unplaced-list").replaceChildren(table(UNPLACED_COLUMNS, lines));
    byId("unplaced").hidden = !total;
    byId("more-unplaced").hidden = finish.unplaced.length >= total;
  },
);

async function writeOutputs() {
  byId("write").disabled = true;
  byId("written").textContent = "Writing…";
  try {
    await finish.savedCut;
    const { files, warnings } = await post("write", {}, { signal: null });
    const disputed = app.progress?.disputed && `${plural(app.progress.disputed, "disputed tag")} counted as unchecked.`;
    byId("written").textContent = [`Wrote ${files.join(", ")} in ${SETTING.folder}.`, disputed, ...warnings].filter(Boolean).join(" ");
    showFault(null);
    loadCut();
  } catch (error) {
    byId("written").textContent = "";
    showFault(`Not written. ${error.message}`);
  }
  byId("write").disabled = false;
}

async function importFile(file) {
  const headers = { "Content-Type": "application/octet-stream" };
  const options = { method: "POST", headers, body: await file.arrayBuffer(), signal: null };
  const response = await request("import", { reviewer: app.reviewer, name: file.name }, options);
  const { count, warnings } = await response.json();
  const news = `Imported ${plural(count, "new verdict")} from ${file.name}.`;
  byId("imported").append(element("p", "quiet", news), ...warnings.map((text) => element("p", "notice", text)));
  loadCut();
  return news;
}

function importFiles() {
  const files = [...byId("import-file").files];
  if (!files.length) return;
  byId("imported").replaceChildren();
  saving(async () => {
    const news = [];
    try {
      for (const file of files) news.push(await importFile(file));
    } finally {
      byId("import-file").value = "";
    }
    return news.join(" ");
  });
}

const exportFile = loader(
  async () => (await request("verdicts", {}, { signal: null })).blob(),
  (blob) => {
    download("verdicts.csv", blob);
    const disputed = app.progress?.disputed;
    say(`Exported verdicts.csv${disputed ? `, without ${plural(disputed, "disputed tag")}` : ""}.`);
  },
);

SCREENS.finish = { load: () => Promise.all([loadCut(), loadUnplaced()]), keys: {} };
byId("written").textContent = `It goes in the folder ${SETTING.folder}, with the report, the tables and the model.`;
byId("cut").addEventListener("input", () => loadCut(byId("cut").value));
byId("cut").addEventListener("change", saveCut);
byId("write").addEventListener("click", writeOutputs);
byId("export").addEventListener("click", () => exportFile());
byId("import").addEventListener("click", () => byId("import-file").click());
byId("import-file").addEventListener("change", importFiles);
byId("more-unplaced").addEventListener("click", () => loadUnplaced());
