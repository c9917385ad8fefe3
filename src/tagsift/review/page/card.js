// A question about one row: from the queue, or on the row's own screen.

const WHOLE_ROW = -1; // in place of a tag: all those that an answer does not name
const KINDS = {
  random: ["Random", "Drawn at random to measure your tags, so the model's view is hidden."],
  second: ["Asked again", "A colleague has answered this. Their answer and the model's view are hidden."],
  chosen: ["Chosen", "The model expects an answer here to improve the data most."],
  picked: ["One tag", "The most doubtful rows of this tag come first."],
  edit: ["Edit", "Your answer here overrules the model."],
  settle: ["Disagreement", "Your answer here settles it."],
};

const isEditing = (card) => ["edit", "settle"].includes(card.how);

function showCard(card) {
  const old = state.card;
  const isSameRow = card && old?.row.index === card.row.index;
  // A row's own screen is loaded again as the model learns, but changes only if an answer on it has.
  const isSame =
    isSameRow && (isEditing(card) ? JSON.stringify(old.answers) === JSON.stringify(card.answers) : old.id === card.id);
  if (isSame) return set({ card: { ...old, seen: card.seen }, data: {} });
  const ticks = Object.fromEntries((card?.options ?? []).map(({ tag, on }) => [tag, on]));
  const picksOne = card?.oneLabel && card.isWhole && Object.values(ticks).filter(Boolean).length <= 1;
  if (isSameRow && isEditing(card))
    state.fault ||= "Somebody else has just answered this row. It is shown as it now stands.";
  set({ card: card && { ...card, ticks, picksOne, shownAt: performance.now() }, data: {}, similar: [], typed: {} });
  scrollTo(0, 0);
  if (!document.activeElement.matches("input")) byId("card")?.focus({ preventScroll: true });
  if (card && !["random", "second"].includes(card.how)) {
    request("similar", { row: card.row.index }).then(
      (similar) => state.card?.id === card.id && set({ similar }),
      () => {},
    );
  }
}

// An answer belongs to the card that was on screen when the key was pressed.
function answer(event, values) {
  const { card } = state;
  if (state.outbox.length || event.timeStamp < card.shownAt + GLANCE_MS) return;
  const body = { request: card.id, row: card.row.index, how: card.how, seen: card.seen, values };
  change("answer", body, (reply) => {
    if (state.card?.id !== card.id) return;
    if (!isEditing(card)) return showCard(reply.card);
    state.card = null;
    closeRow();
  });
}

const once = (action) => (event) => isDeliberate(event, "answer") && action(event);
const skip = (event) => answer(event, { [state.card.tag ?? WHOLE_ROW]: 0 });
const judgeTag = (value) => (event) => answer(event, { [state.card.tag]: value });
const closeRow = () => go({ screen: state.cameFrom ?? "rows" });
const editRow = () => go({ screen: "row", row: state.card.row.index });

function confirmTicks(event, ticks = state.card.ticks) {
  const { isWhole, asked, options } = state.card;
  const counts = ({ tag, on }) => (isWhole ? ticks[tag] : asked.includes(tag) || Boolean(ticks[tag]) !== on);
  const values = Object.fromEntries(options.filter(counts).map(({ tag }) => [tag, ticks[tag] ? 1 : -1]));
  if (isWhole) values[WHOLE_ROW] = -1;
  Object.keys(values).length ? answer(event, values) : closeRow();
}

function tick(tag, isOn) {
  if (state.outbox.length) return;
  const { card } = state;
  const isNew = !card.options.some((option) => option.tag === tag);
  const options = isNew ? [...card.options, { tag, on: false, description: SETTING.descriptions[tag] }] : card.options;
  set({ card: { ...card, options, ticks: { ...(!card.picksOne && card.ticks), [tag]: isOn } } });
}

function tickFound(tag) {
  tick(tag, true);
  byId("card").focus({ preventScroll: true });
}

// Tags that are digits themselves have their own keys.
function numberKeys({ options }) {
  const names = options.map(({ tag }) => SETTING.tags[tag]);
  return names.every((name) => /^\d$/.test(name)) ? names : [..."1234567890"];
}

function press(event, tag) {
  if (!state.card.picksOne) return event.repeat || tick(tag, !state.card.ticks[tag]);
  if (!isDeliberate(event, "answer")) return;
  tick(tag, true);
  confirmTicks(event);
}

function remarks({ proposed, chance, reason, votes, description, disputed }) {
  const words = { drop: "Proposed: drop", add: "Proposed: add", unsure: "Unsure" }[proposed];
  const odds = chance !== undefined && reason && `${percent(Math.min(Math.max(chance, 0.001), 0.999))} likely to fit. `;
  return [
    description && h("span.description", { title: description }, description),
    disputed && h("span.why", h("b.unsure", "Reviewers disagree")),
    reason && h("span.why", words && h(`b.${proposed}`, `${words} · `), odds, reason),
    votes && h("span.why", votes),
  ];
}

function option(each, at) {
  const { ticks, picksOne } = state.card;
  const [isOn, key] = [Boolean(ticks[each.tag]), numberKeys(state.card)[at]];
  const fate = isOn === Boolean(each.given) ? "" : isOn ? ".add" : ".drop";
  const props = {
    role: picksOne ? "radio" : "checkbox",
    "aria-checked": isOn,
    onclick: (event) => press(event, each.tag),
  };
  const label = [h("span.name", tagName(each.tag)), each.given && h("span.given", "in the file")];
  return h(
    "button.option",
    { ...props, "data-change": fate.slice(1) },
    h("span.key", key && kbd(key)),
    h("i"),
    h("span.about", h("span", label), remarks(each)),
  );
}

function rowQuestion(card) {
  const several = () => set({ card: { ...card, picksOne: false } });
  return [
    h(
      "h3",
      card.picksOne ? "Which label fits? " : "Tick the tags that fit. ",
      quiet(card.picksOne ? "Its number key answers." : "Number keys tick and untick."),
    ),
    h("div.options", card.options.map(option)),
    (SETTING.liveTags.length > card.options.length || state.typed.find?.text) &&
      finder("find", "Type to find another tag", SETTING.tags, tickFound, SETTING.liveTags),
    h(
      "div.actions",
      h("button#confirm.primary", { onclick: once(confirmTicks) }, "Confirm ", kbd("Enter")),
      isEditing(card)
        ? h("button#close.plain", { onclick: closeRow }, "Close ", kbd("Esc"))
        : h("button#skip.plain", { onclick: once(skip) }, "Skip ", kbd("→")),
      card.picksOne && h("button#several.plain", { onclick: several }, "None or several fit"),
    ),
  ];
}

function tagQuestion(card) {
  const [only] = card.options;
  return [
    h(
      "h3",
      "Does ",
      h("mark", tagName(card.tag)),
      " fit this row? ",
      quiet(only.given ? "The file has it." : "The file lacks it."),
    ),
    h("div.about", remarks(only)),
    h("p.others", quiet("Other tags in the file: "), plainChips(card.given.filter((tag) => tag !== card.tag))),
    h(
      "div.actions",
      h("button#keep.add", { onclick: once(judgeTag(1)) }, only.given ? "Keep " : "Add ", kbd("K")),
      h("button#drop.drop", { onclick: once(judgeTag(-1)) }, only.given ? "Drop " : "Leave out ", kbd("D")),
      h("button#skip.plain", { onclick: once(skip) }, "Skip ", kbd("S")),
      card.how !== "random" &&
        card.how !== "second" &&
        h("button#edit.plain", { onclick: editRow }, "Edit row ", kbd("E")),
    ),
  ];
}

function earlierAnswer(said) {
  const verb = { settle: "settled it as", bulk: "said in bulk" }[said.how] ?? "said";
  const tags = [
    ...said.true.map((tag) => ({ tag, state: "given" })),
    ...said.false.map((tag) => ({ tag, state: "drop" })),
  ];
  return h("li", h("b", h("bdi", said.by)), ` ${verb}: `, chips(tags));
}

function cardPanel() {
  const { card, similar } = state;
  const [kind, meaning] = KINDS[card.how];
  return [
    h(
      "article#card.panel",
      {
        key: card.id,
        tabindex: -1,
        "aria-busy": state.outbox.length > 0,
        "aria-label": `${kind}: ${rowName(card.row)}`,
      },
      h("p.kind", h(`b.${card.how}`, kind), quiet(`${rowName(card.row)} · ${meaning}`)),
      content(card.row),
      card.answers.length > 0 && h("ul#said", card.answers.map(earlierAnswer)),
      card.tag === null ? rowQuestion(card) : tagQuestion(card),
    ),
    similar.length > 0 && panel("Similar rows, with their tags in the file", briefs(similar)),
  ];
}

// Returns whether it used the key.
function cardKey(event, key) {
  const { card } = state;
  const isOnAControl = event.target.matches("button, a") && !event.target.matches(".option");
  const shortcuts =
    card.tag === null
      ? {
          enter: !isOnAControl && once(confirmTicks),
          arrowright: !isEditing(card) && once(skip),
          escape: isEditing(card) && closeRow,
        }
      : {
          k: once(judgeTag(1)),
          d: once(judgeTag(-1)),
          s: once(skip),
          arrowright: once(skip),
          e: byId("edit") && editRow,
        };
  const numbered = card.tag === null && card.options[numberKeys(card).indexOf(key)];
  if (numbered) press(event, numbered.tag);
  else if (shortcuts[key]) shortcuts[key](event);
  else if (card.tag === null && /^\p{L}$/u.test(event.key) && !state.outbox.length) {
    // Letters are no shortcuts here, so that typing a tag's name can never answer or undo.
    set({ typed: { find: { text: event.key } } });
    byId("find").focus();
  } else return false;
  return true;
}
