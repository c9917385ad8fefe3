// The reviewer's name, the screens, undo, and the keys.

const NAME_KEY = "tagsift-reviewer";

function showScreen() {
  const name = Object.hasOwn(SCREENS, location.hash.slice(1)) ? location.hash.slice(1) : "check";
  for (const link of document.querySelectorAll("nav a")) {
    const isShown = link.hash === `#${name}`;
    byId(`${link.hash.slice(1)}-screen`).hidden = !isShown;
    link.setAttribute("aria-current", isShown ? "page" : "false");
  }
  app.screen = SCREENS[name];
  scrollTo(0, 0);
  if (app.reviewer) app.screen.load();
}

function undo() {
  if (byId("undo").disabled) return;
  saving(async () => {
    const { count, tag, number } = await post("undo", wish(), { signal: null });
    await (byId("editor").open ? openEditor(editor.row.index) : app.screen.load());
    return `Undid ${count === 1 ? `${tag} on row ${number}` : plural(count, "answer")}.`;
  });
}

function onKey(event) {
  const key = shortcut(event);
  if (byId("naming").open) return;
  const keys = byId("editor").open ? { u: undo } : { ...app.screen.keys, u: undo, "/": startSearch };
  if (!Object.hasOwn(keys, key)) return;
  event.preventDefault();
  if (!event.repeat) keys[key]();
}

function startSearch() {
  location.hash = "rows";
  showScreen();
  byId("search").focus();
}

// A browser may forbid storage. The name is then asked for at each visit.
function remembered(name) {
  try {
    if (name) localStorage.setItem(NAME_KEY, name);
    return localStorage.getItem(NAME_KEY);
  } catch {
    return null;
  }
}

function askName() {
  const { reviewers, offeredName } = SETTING;
  const isLocal = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  byId("reviewer-names").replaceChildren(...reviewers.map((name) => new Option(name, name)));
  byId("name").value = app.reviewer || (isLocal ? offeredName : "");
  byId("naming").showModal();
  byId("name").select();
}

function begin(name) {
  app.reviewer = byId("who").textContent = name.trim() || app.reviewer;
  if (!app.reviewer) return;
  remembered(app.reviewer);
  byId("naming").close();
  showScreen();
  watchProgress();
  byId("card").focus({ preventScroll: true });
}

addEventListener("hashchange", showScreen);
addEventListener("keydown", onKey);
byId("fault").addEventListener("click", () => showFault(null));
onPress(byId("undo"), byId("card"), undo);
onEnter(byId("name"), () => begin(byId("name").value));
byId("begin").addEventListener("click", () => begin(byId("name").value));
byId("who").addEventListener("click", askName);
byId("naming").addEventListener("close", () => {
  document.body.append(byId("fault"));
  if (!app.reviewer) askName();
});

begin(remembered() ?? "");
if (!app.reviewer) {
  showScreen();
  askName();
  watchProgress();
}
