// One question at a time, in the order that the server finds most useful.

const KINDS = {
  spot: "Random · blind",
  second: "Second opinion",
  guided: "Chosen · teaches most",
  suspect: "Chosen · most suspect",
  missing: "Chosen · may be missing",
};
const WHY_BLIND = {
  spot: "This tag was drawn at random, and the model's opinion is hidden, so your answer measures the whole data set. Skip only if you cannot tell.",
  second: "A colleague has answered this tag. Their answer is hidden, so yours measures how well you agree.",
};
const check = { mode: "guided", question: null };

const wish = () => ({ mode: check.mode, focus: picked(byId("focus")) || null });
const loadQuestion = loader(() => post("next", wish()), drawQuestion);

function drawQuestion(asked) {
  check.question = asked;
  const isBlind = asked?.how !== "chosen";
  byId("kind").textContent = asked ? KINDS[isBlind ? asked.how : check.mode] ?? KINDS.guided : "";
  byId("evidence").replaceChildren(...(asked ? evidenceFor(asked, isBlind) : [finished()]));
  const similar = (asked?.similar ?? []).map((row) => drawable(row));
  byId("similar").replaceChildren(...similarRows(similar, asked?.tag));
  byId("why-blind").textContent = WHY_BLIND[asked?.how] ?? "";
  for (const verdict of ["keep", "drop"]) {
    byId(verdict).firstElementChild.textContent = wordsFor(asked?.given ?? true)[verdict];
  }
  for (const id of ["keep", "drop", "skip"]) byId(id).disabled = !asked;
  byId("edit").disabled = isBlind;
  for (const mode of byId("modes").children) mode.setAttribute("aria-pressed", mode.value === check.mode);
  byId("focus").disabled = check.mode === "spot";
  drawSteps();
  if (byId("evidence").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

function evidenceFor({ tag, given, row }, isBlind) {
  const remarks = isBlind ? [] : remarksOn(row.tags.find(({ name }) => name === tag) ?? {});
  return question({ tag, given, row: drawable(row, true), remarks });
}

function finished() {
  const next = quiet("Choose another list or tag, or go to Finish to write the cleaned copy.");
  return element("div", "empty", element("h3", "", "This list is finished"), next);
}

// A mark for each of the first random checks.
function drawSteps() {
  const { checks, firstSpotChecks } = app.progress ?? {};
  const isDue = check.question?.how === "spot" && checks?.spot < firstSpotChecks;
  const steps = Array.from({ length: isDue ? firstSpotChecks : 0 }, (_, step) =>
    element("i", step < checks.spot ? "done" : ""),
  );
  byId("steps").replaceChildren(...steps, isDue ? quiet(`${checks.spot} of ${firstSpotChecks}`) : "");
  byId("steps").hidden = !isDue;
  byId("glance").hidden = isDue;
}

function answer(verdict) {
  if (!check.question) return say("This list is finished.");
  const { row, tag, given } = check.question;
  saving(async () => {
    drawQuestion(await post("answer", { ...wish(), row: row.index, tag, verdict }));
    return `${wordsFor(given).done[verdict] ?? "Skipped"} ${tag} on row ${row.number}.`;
  });
}

function editRow() {
  if (check.question?.how === "chosen") openEditor(check.question.row.index);
}

function checkTag(name) {
  pick(byId("focus"), name);
  check.mode = "guided";
  location.hash = "check";
}

// No verdict on a tag that cannot be seen.
const ifSeen = (verdict) => () => (isInView(byId("evidence")) ? answer(verdict) : scrollTo(0, 0));

SCREENS.check = {
  load: loadQuestion,
  keys: { k: ifSeen("keep"), d: ifSeen("drop"), s: ifSeen("skip"), arrowright: ifSeen("skip"), e: editRow },
};
for (const verdict of ["keep", "drop", "skip"]) onPress(byId(verdict), byId("card"), () => answer(verdict));
byId("edit").addEventListener("click", editRow);
for (const mode of byId("modes").children) {
  mode.addEventListener("click", () => {
    check.mode = mode.value;
    loadQuestion();
  });
}
picker(byId("focus"), findTags, loadQuestion);
onEnter(byId("focus"), () => byId("card").focus());
