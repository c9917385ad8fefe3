// The frame around the screens, the keyboard, and the start.

const TABS = { check: "Check", rows: "Rows", tags: "Tags", team: "Team", finish: "Finish" };

async function join(name, isReturning) {
  try {
    const reviewer = await request("join", {}, { name, is_returning: isReturning });
    localStorage.setItem("reviewer", reviewer);
    set({ reviewer, status: null, card: null, data: null });
    await Promise.all([arrive(), follow()]);
  } catch (error) {
    showFault(error);
  }
}

function naming() {
  const start = () => byId("name").value.trim() && join(byId("name").value, false);
  const returning = state.progress.names.map((name) =>
    h("button", { onclick: () => join(name, true) }, "Continue as ", h("bdi", name)),
  );
  return h(
    "section#naming.panel",
    h("h3", "Who is reviewing?"),
    h(
      "p",
      "You will read some rows and say which tags fit. A model learns from your answers and repairs the other rows. The page says when you can stop.",
    ),
    h(
      "div.toolbar",
      h("input#name", {
        maxlength: 60,
        placeholder: "Your name",
        "aria-label": "Your name",
        autocomplete: "off",
        onkeydown: (event) => event.key === "Enter" && isDeliberate(event, "answer") && start(),
      }),
      h("button#begin.primary", { onclick: start }, "Start"),
    ),
    h("div#returning.toolbar", returning),
  );
}

function header() {
  const { place, progress, reviewer } = state;
  const counts = { team: progress.disputed, finish: progress.unplaced };
  const tab = ([screen, label]) => {
    const anchor = link({ screen }, label, counts[screen] > 0 && h("span.badge", figure(counts[screen])));
    anchor.props["aria-current"] = screen === place.screen && "page";
    return anchor;
  };
  const leave = () => {
    localStorage.removeItem("reviewer");
    set({ reviewer: "", card: null });
    byId("name").focus();
  };
  return h(
    "header",
    h("span.brand", "tagsift"),
    h(
      "span.file.quiet",
      h("b", SETTING.name),
      ` · ${plural(SETTING.rows, "row")} · ${plural(SETTING.liveTags.length, "tag")}`,
    ),
    reviewer && h("nav", { "aria-label": "Screens" }, Object.entries(TABS).map(tab)),
    reviewer &&
      h("button#who", { onclick: leave, "aria-label": `Change the reviewer, ${reviewer}` }, h("bdi", reviewer)),
  );
}

function footer() {
  const { status, outbox, progress } = state;
  const said = outbox.length ? quiet("Saving…") : status && [h("b", `✓ ${status.word} · `), status.text];
  const onclick = (event) => isDeliberate(event, "undo") && undo();
  return h(
    "footer",
    h("span#status", { role: "status" }, said),
    h(
      "button#undo.plain",
      { onclick, disabled: !(progress.undoable || outbox.length), title: progress.undoable },
      "Undo ",
      kbd("Ctrl Z"),
    ),
  );
}

function render() {
  const { progress, reviewer, place, connection, fault, outbox } = state;
  const waiting = outbox.length ? " Keep this page open: your last change will be saved when it is back." : "";
  if (place.screen !== "row") state.cameFrom = place.screen;
  patch(byId("app"), [
    progress && header(),
    connection && h("p#connection.banner", { role: "alert" }, connection, waiting),
    fault &&
      h(
        "p#fault.banner",
        { role: "alert" },
        h("span", fault),
        h("button.plain", { onclick: () => set({ fault: "" }) }, "Dismiss"),
      ),
    progress &&
      h(
        "main",
        { key: reviewer && place.screen },
        reviewer && place.screen ? SCREENS[place.screen].draw(place) : naming(),
      ),
    progress && reviewer && footer(),
  ]);
}

// On a layout without Latin letters, a key is known by its place on the keyboard.
function keyName({ key = "", code = "" }) {
  if (/^(Digit|Numpad)\d$/.test(code) && key.length === 1 && key !== "/") return code.at(-1);
  return (/^Key[A-Z]$/.test(code) && !/^[ -~]$/.test(key) ? code.at(-1) : key).toLowerCase();
}

function onKey(event) {
  const [key, box] = [keyName(event), event.target];
  const isInABox = box.matches("input:not([type=checkbox], [type=range]), select");
  const undoOnce = () => isDeliberate(event, "undo") && undo();
  if (!state.reviewer || event.altKey || (isInABox && box.value && key !== "escape")) return;
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey || isInABox) return;
    undoOnce();
  } else if (isInABox && !(box.id === "find" && key === "enter")) {
    return key === "escape" && box.blur();
  } else if (state.card && cardKey(event, key)) {
    // The card has used it.
  } else if (key === "u") undoOnce();
  else if (key === "/") {
    if (!byId("search")) go({ screen: "rows" });
    byId("search").focus();
  } else return;
  event.preventDefault();
}

addEventListener("keydown", onKey);
addEventListener("hashchange", arrive);
addEventListener("beforeunload", (event) => state.outbox.length && event.preventDefault());

keepFollowing().then(async () => {
  const known = localStorage.getItem("reviewer");
  if (known) await join(known, true);
  byId("name")?.focus();
});
