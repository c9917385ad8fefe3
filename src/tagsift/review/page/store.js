// The page's one store of state, and all its talk with the server.

const SETTING = JSON.parse(byId("setting").textContent);
const KEY = new URLSearchParams(location.search).get("key");
const [POLL_MS, RETRY_MS, PATIENCE_MS] = [700, 1000, 30000];
// Two presses closer than this are one. A card must be on screen for a moment to be answered.
const [DOUBLED_MS, GLANCE_MS] = [320, 100];

const state = {
  reviewer: "",
  place: {}, // the screen, its mode and its filters, as the address has them
  progress: null,
  data: null, // what the server sent for the screen
  card: null, // the question on screen, with the reviewer's ticks
  similar: [],
  typed: {}, // by the box's id, until a choice is made
  selected: null, // on Rows: { rows, seen }
  outbox: [], // changes that the server has not yet confirmed, the oldest first
  version: 0, // of this page's last change that lists must show
  status: null,
  fault: "",
  connection: "", // why the server cannot be reached
  notes: [], // from the last import or writing
  isWriting: false,
  brokenPictures: [],
};

function set(changes) {
  Object.assign(state, changes);
  render();
}

// Requests

class NoReply extends Error {}

const filled = (values) => Object.entries(values).filter(([, value]) => (value ?? "") !== "");
const address = (path, query = {}) => `api/${path}?${new URLSearchParams(filled({ ...query, key: KEY }))}`;

async function request(path, query, body, signal = AbortSignal.timeout(PATIENCE_MS)) {
  const isFile = body instanceof ArrayBuffer;
  const headers = { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  const options = body ? { method: "POST", headers, body: isFile ? body : JSON.stringify(body) } : {};
  let response, text;
  try {
    response = await fetch(address(path, query), { signal, ...options });
    text = await response.text();
  } catch {
    set({ connection: "No connection to the review. Trying again…" });
    throw new NoReply();
  }
  const connection = response.status === 403 ? text : "";
  if (connection !== state.connection) set({ connection });
  if (response.ok) return JSON.parse(text);
  const message = response.status === 500 ? "The server failed. Its terminal says why." : text;
  throw Object.assign(new Error(message), { isRefusal: response.status !== 500 });
}

function showFault(error) {
  if (!(error instanceof NoReply || state.connection)) set({ fault: error.message });
}

// The place

function go(changes) {
  const screen = state.place.screen;
  const place = Object.fromEntries(filled({ ...state.place, ...changes }).map(([k, v]) => [k, String(v)]));
  history[place.screen === screen ? "replaceState" : "pushState"](null, "", `#${new URLSearchParams(place)}`);
  return arrive();
}

function arrive() {
  const [before, place] = [state.place, Object.fromEntries(new URLSearchParams(location.hash.slice(1)))];
  if (!Object.hasOwn(SCREENS, place.screen)) place.screen = "check";
  if (!(place.tag in SETTING.tags)) delete place.tag;
  if (!(place.focus in SETTING.tags)) delete place.focus;
  const differs = (...names) => names.some((name) => before[name] !== place[name]);
  if (differs("screen", "row", "mode", "focus")) Object.assign(state, { data: null, card: null, typed: {} });
  if (differs("screen", "q", "tag", "show", "labeller")) state.selected = null;
  if (differs("screen", "start")) scrollTo(0, 0);
  set({ place, fault: "" });
  return load();
}

const asking = () => ({
  reviewer: state.reviewer,
  only_random: state.place.mode === "random",
  focus: state.place.focus,
});

// Only the reply to the latest request is drawn.
let [latestLoad, isLoading, needsLoad] = [0, false, false];

async function load() {
  if (!state.reviewer) return;
  const turn = ++latestLoad;
  [isLoading, needsLoad] = [true, false];
  try {
    const data = await SCREENS[state.place.screen].fetch(state.place);
    if (turn === latestLoad) "card" in data ? showCard(data.card) : set({ data });
  } catch (error) {
    needsLoad = error instanceof NoReply;
    if (turn === latestLoad) showFault(error);
  }
  if (turn === latestLoad) isLoading = false;
}

// Every screen follows the store, whoever changed it. A card from the queue stays until answered.
async function follow() {
  const progress = await request("progress", { reviewer: state.reviewer }).catch(() => null);
  if (!progress) return;
  const isNew = String(progress.version) !== String(state.progress?.version);
  needsLoad ||= isNew && !(state.place.screen === "check" && state.card);
  set({ progress });
  if (needsLoad && !isLoading && !state.outbox.length) load();
}

async function keepFollowing() {
  await follow();
  setTimeout(keepFollowing, POLL_MS);
}

// Changes. Each is sent again, under the same name, until the server answers. So none is lost or
// made twice, and one that is made during a slow save takes its turn.

const newName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

function change(path, body, onSaved = () => {}, file = null) {
  const sent = { request: newName(), ...asking(), ...body };
  set({ outbox: [...state.outbox, { path, sent, onSaved, file }], fault: "" });
  if (state.outbox.length === 1) sendOutbox();
}

async function sendOutbox() {
  const { path, sent, onSaved, file } = state.outbox[0];
  let reply;
  try {
    reply = await (file ? request(path, sent, file, null) : request(path, {}, sent));
  } catch (error) {
    if (error instanceof NoReply) return setTimeout(sendOutbox, RETRY_MS);
    Object.assign(state, { status: null, fault: `${error.isRefusal ? "Not saved. " : ""}${error.message}` });
  }
  state.outbox = state.outbox.slice(1);
  if (state.outbox.length) setTimeout(sendOutbox);
  if (reply) {
    state.status = { word: path === "undo" ? "Undone" : "Saved", text: reply.text };
    if (path === "undo" || !("card" in reply)) state.version = reply.version;
    onSaved(reply);
  }
  if (!(reply && "card" in reply && state.data)) load();
  render();
  follow();
}

// An undo goes to where its effect shows.
function undo(action) {
  change("undo", { action }, ({ place }) => {
    const isHere = Object.entries(place).every(([name, value]) => state.place[name] === String(value));
    Object.assign(state, { card: null, data: null, selected: null });
    if (!isHere) go({ ...(place.screen === "rows" && NO_FILTERS), ...place });
  });
}

const lastPress = {};

// False for a held key, and for the second half of a doubled key or click.
function isDeliberate(event, kind) {
  const since = event.timeStamp - (lastPress[kind] ?? -Infinity);
  lastPress[kind] = event.timeStamp;
  return !event.repeat && since > DOUBLED_MS;
}
