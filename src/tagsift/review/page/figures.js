// The measured figures, the counts, and the advice on what to do next.

const POLL_MS = { behind: 200, idle: 2000 };
// Fewer uncounted answers come and go while colleagues hold the lines before them.
const STALLED = 10;
// A range that covers more of its bar than this says too little to be summed up in one figure.
const WIDEST_WITH_ESTIMATE = 0.45;
const percent = (share, round = Math.round) => `${round(Number((100 * share).toFixed(6)))}%`;
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

// To two significant digits.
function roughly(count, round = Math.round) {
  const unit = 10 ** Math.max(String(Math.round(count)).length - 2, 0);
  return figure(unit * round(count / unit));
}

const estimated = (text) => ({ "0%": "<1%", "100%": ">99%" })[text] ?? text;

// Rounding never narrows a range.
const rangeOf = ({ low, high }, format = percent) => `${format(low, Math.floor)} to ${format(high, Math.ceil)}`;

// A bar keeps its nodes from one drawing to the next, so that its interval is seen to narrow.
function drawInterval(parent, place, title, interval, { scale = 1, format = percent } = {}) {
  const bar = () => element("div", "interval", element("span", "range"), element("span", "point"));
  const node = parent.children[place] ?? parent.appendChild(element("div", "figure", element("p"), bar()));
  const [text, { children: [range, point] }] = node.children;
  const { estimate, low, high } = interval ?? { estimate: 0, low: 0, high: scale };
  const isKnown = Boolean(interval) && (low > 0 || high < scale || !scale);
  const isNarrow = isKnown && high - low <= WIDEST_WITH_ESTIMATE * scale;
  text.replaceChildren(
    element("span", "title", title),
    element("b", "", isNarrow ? estimated(format(estimate)) : isKnown ? rangeOf(interval, format) : "?"),
    quiet(isNarrow ? rangeOf(interval, format) : isKnown ? "" : "not measured yet"),
  );
  node.classList.toggle("unknown", !isKnown);
  node.classList.toggle("wide", !isNarrow);
  const at = (value) => `${(100 * value) / Math.max(scale, 1)}%`;
  Object.assign(range.style, { left: at(low), width: at(high - low) });
  point.style.left = at(estimate);
}

function drawMeasured(parent, measured, verdicts) {
  const scale = Math.max(verdicts.keep + verdicts.unsure, measured?.remaining?.high ?? 0);
  drawInterval(parent, 0, "Tags that are wrong", measured?.wrong_share);
  drawInterval(parent, 1, "Drops that are right", measured?.drop_precision);
  drawInterval(parent, 2, "Wrong tags that remain", measured?.remaining, { scale, format: roughly });
  const note = parent.children[3] ?? parent.appendChild(element("p", "quiet"));
  const more = measured?.checks >= app.progress?.firstSpotChecks && measured.checks_to_halve;
  const halving = more ? ` About ${roughly(more)} more would halve them.` : "";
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

// What to do next, and why.
function advice({ checks, firstSpotChecks, uncounted, isAllAnswered, gain }) {
  if (isAllAnswered) return ["Every tag is answered.", "Write the cleaned copy under Finish.", "enough"];
  if (checks.spot < firstSpotChecks) {
    const left = plural(firstSpotChecks - checks.spot, "more random check");
    return [`${left} to go.`, "Until then, the verdicts may be far off."];
  }
  if (uncounted >= STALLED) {
    const why = "Too many earlier ones are skipped, disputed or on new rows. Choose Random, and settle any under Team.";
    return [`${plural(uncounted, "random answer")} cannot be counted yet.`, why];
  }
  if (!gain) return ["The first measure is in.", "Next come the tags that teach most."];
  const facts = `The last ${gain.batch} answers changed ${plural(gain.taught, "other verdict")}, and the model expects the next ${gain.batch} to correct about ${gain.expected}.`;
  return gain.is_little ? ["Further checks would gain little.", facts, "enough"] : ["Checking still pays.", facts];
}

function drawProgress(progress) {
  const { checks, verdicts, measured } = (app.progress = progress);
  drawMeasured(byId("measured"), measured, verdicts);
  byId("glance").textContent = measured ? `Data: ${rangeOf(measured.wrong_share)} wrong` : "";
  byId("so-far").replaceChildren(
    element("h2", "", "Answers"),
    tally([[checks.spot, "random"], [checks.chosen, "chosen"], [checks.bulk, "in bulk"]]),
    element("h2", "", "Verdicts as they stand"),
    verdictBar(verdicts),
    tally(Object.entries(verdicts).map(([verdict, count]) => [count, verdict])),
  );
  const [what, why, mood] = advice(progress);
  byId("advice").replaceChildren(element("b", "", what), " ", why);
  byId("advice").className = `panel ${mood ?? ""}`;
  byId("warnings").replaceChildren(...progress.warnings.map((text) => element("p", "notice", text)));
  byId("unmeasured").hidden = progress.isAllAnswered || checks.spot >= progress.firstSpotChecks;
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
