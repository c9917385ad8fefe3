// The measured figures, the counts, and the advice on what to do next.

const POLL_MS = { behind: 200, idle: 2000 };
const percent = (share) => `${Math.round(100 * share)}%`;
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

// A bar keeps its nodes from one drawing to the next, so that its interval is seen to narrow.
function drawInterval(parent, place, title, interval, { scale = 1, format = percent } = {}) {
  const bar = () => element("div", "interval", element("span", "range"), element("span", "point"));
  const node = parent.children[place] ?? parent.appendChild(element("div", "figure", element("p"), bar()));
  const [text, { children: [range, point] }] = node.children;
  const isKnown = typeof interval?.estimate === "number";
  const { estimate, low, high } = isKnown ? interval : { estimate: 0, low: 0, high: scale };
  text.replaceChildren(
    element("span", "title", title),
    element("b", "", isKnown ? format(estimate) : "?"),
    quiet(isKnown ? `${format(low)} to ${format(high)}` : "not measured yet"),
  );
  node.classList.toggle("unknown", !isKnown);
  const at = (value) => `${(100 * value) / Math.max(scale, 1)}%`;
  Object.assign(range.style, { left: at(low), width: at(high - low) });
  point.style.left = at(estimate);
}

function drawMeasured(parent, measured, verdicts) {
  const scale = Math.max(verdicts.keep + verdicts.unsure, measured?.remaining?.high ?? 0);
  drawInterval(parent, 0, "Tags that are wrong", measured?.wrong_share);
  drawInterval(parent, 1, "Drops that are right", measured?.drop_precision);
  drawInterval(parent, 2, "Wrong tags that remain", measured?.remaining, { scale, format: figure });
  const note = parent.children[3] ?? parent.appendChild(element("p", "quiet"));
  const halving = measured?.checks_to_halve ? ` About ${figure(measured.checks_to_halve)} more would halve them.` : "";
  note.textContent = measured
    ? `90% intervals from ${plural(measured.checks, "random check")}.${halving}`
    : "Only random checks can measure these. A mistake that is made every time looks like a rule to the model.";
}

function verdictBar(counts) {
  const parts = ["drop", "unsure", "keep"].map((verdict) => {
    const part = element("span", verdict);
    part.style.flexGrow = counts[verdict];
    return part;
  });
  return element("div", "verdict-bar", ...parts);
}

function tally(entries) {
  const items = entries.map(([count, name]) => element("li", name, element("b", "", figure(count)), name));
  return element("ul", "tally", ...items);
}

function advice({ checks, firstSpotChecks, measured, gain, isBehind }) {
  const uncounted = checks.spot - (measured?.checks ?? 0);
  if (uncounted > 0 && !isBehind && checks.spot >= firstSpotChecks) {
    return `${plural(uncounted, "random answer")} cannot be counted until earlier lines of the spot check are answered. They were skipped, or are new rows. Choose Random.`;
  }
  if (checks.spot < firstSpotChecks) {
    return `${plural(firstSpotChecks - checks.spot, "more random check")} will give a first measure, and teach the model how noisy this data is.`;
  }
  if (!gain) return "The queue now turns to the tags that teach most.";
  const facts = `The last ${gain.batch} answers changed ${plural(gain.taught, "other verdict")}, and the model expects the next ${gain.batch} to correct about ${gain.expected}.`;
  return `${gain.is_little ? "Further checks would gain little." : "Checking still pays."} ${facts}`;
}

function drawProgress(progress) {
  const { checks, verdicts } = (app.progress = progress);
  drawMeasured(byId("measured"), progress.measured, verdicts);
  byId("so-far").replaceChildren(
    tally([[checks.spot, "random"], [checks.chosen, "chosen"], [checks.bulk, "in bulk"]]),
    verdictBar(verdicts),
    tally(Object.entries(verdicts).map(([verdict, count]) => [count, verdict])),
  );
  byId("advice").textContent = advice(progress);
  byId("advice").classList.toggle("enough", Boolean(progress.gain?.is_little));
  byId("warnings").replaceChildren(...progress.warnings.map((text) => element("p", "notice", text)));
  byId("undo").disabled = !progress.canUndo;
  for (const name of ["disputed", "unplaced"]) {
    Object.assign(byId(`n-${name}`), { hidden: !progress[name], textContent: figure(progress[name]) });
  }
  drawSteps();
}

// Colleagues answer too, and a server that has stopped must show before an answer is wasted on it.
const watching = { timer: null, turn: 0, fault: null };

async function watchProgress() {
  const turn = ++watching.turn;
  clearTimeout(watching.timer);
  const reply = await get("progress", { reviewer: app.reviewer }).catch((error) => error);
  if (turn !== watching.turn) return;
  if (reply instanceof Error) {
    if (byId("fault").hidden) showFault((watching.fault = reply.message));
  } else {
    if (byId("fault").textContent === watching.fault) showFault(null);
    drawProgress(reply);
  }
  watching.timer = setTimeout(watchProgress, reply.isBehind ? POLL_MS.behind : POLL_MS.idle);
}
