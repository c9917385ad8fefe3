// Talking to the server, and what every screen shares. A screen is { load, keys }.

const SETTING = JSON.parse(byId("setting").textContent);
const KEY = new URLSearchParams(location.search).get("key");
const [PAUSE_MS, PATIENCE_MS] = [120, 15000];
const SILENCE = "The server does not answer. Start tagsift review again, and open the new address.";
const SCREENS = {};
const app = { reviewer: "", screen: null, progress: null, isSaving: false };

const address = (path, query = {}) => `${path}?${new URLSearchParams({ ...query, key: KEY })}`;

async function request(path, query, options = {}) {
  let response;
  try {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    response = await fetch(address(`api/${path}`, query), { signal, ...options });
  } catch {
    throw new Error(SILENCE);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? "The server failed. Its terminal says why.");
}

const get = async (path, query) => (await request(path, query)).json();

async function post(path, body = {}, options = {}) {
  const headers = { "Content-Type": "application/json" };
  const json = JSON.stringify({ reviewer: app.reviewer, ...body });
  return (await request(path, {}, { method: "POST", headers, body: json, ...options })).json();
}

// It stays until something succeeds, or a click. An open dialog would cover it, so it goes in there.
function showFault(message) {
  const fault = byId("fault");
  (document.querySelector("dialog[open]") ?? document.body).append(fault);
  Object.assign(fault, { hidden: !message, textContent: message ?? "" });
}

function say(message, isSaved = false) {
  byId("status").replaceChildren(isSaved ? element("b", "saved", "✓ Saved") : "", " ", message);
}

// One change at a time, so that a quick second key cannot land on a tag not yet shown.
// `change` returns what to say once the server has committed it.
async function saving(change) {
  if (app.isSaving) return;
  app.isSaving = true;
  document.body.classList.add("saving");
  try {
    say(await change(), true);
    showFault(null);
  } catch (error) {
    say("");
    showFault(`Not saved. ${error.message}`);
  }
  app.isSaving = false;
  document.body.classList.remove("saving");
  watchProgress();
}

// Makes a loader that draws only the reply to its latest request.
function loader(fetchReply, draw) {
  let latest = 0;
  return async (...inputs) => {
    const turn = ++latest;
    try {
      const reply = await fetchReply(...inputs);
      if (turn === latest) draw(reply);
    } catch (error) {
      if (turn === latest) showFault(error.message);
    }
  };
}

// Of the calls that come while one is under way, only the last is made.
function oneAtATime(action) {
  let [isBusy, waiting] = [false, null];
  return async (...inputs) => {
    waiting = inputs;
    if (isBusy) return;
    isBusy = true;
    while (waiting) {
      [inputs, waiting] = [waiting, null];
      await action(...inputs);
    }
    isBusy = false;
  };
}

function afterAPause(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, PAUSE_MS);
  };
}

function button(className, label, action) {
  const node = element("button", className, label);
  node.addEventListener("click", action);
  return node;
}

function table(headings, lines) {
  const cells = (name, values) =>
    values.map((value, column) => element(name, headings[column].style, value));
  const head = element("tr", "", ...cells("th", headings.map(({ title }) => title)));
  const body = lines.map((values) => element("tr", "", ...cells("td", values)));
  return element("table", "data", element("thead", "", head), element("tbody", "", ...body));
}

const when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

// A row from the server, as the shared components take it.
function drawable(row, large = false) {
  const tags = row.tags.filter(({ given, verdict }) => given !== false || verdict !== "drop");
  return { ...row, tags, pictures: row.pictures.map((path) => address(path, { large })) };
}

// What is known of one tag of a row: who answered, or what the model thinks, and who gave it.
function remarksOn(tag) {
  const said = (tag.answers ?? []).map(
    ({ by, verdict, how }) => `${by} said ${verdict}${how === "bulk" ? " in bulk" : ""}`,
  );
  const model = !said.length && typeof tag.confidence === "number" && modelsOpinion(tag);
  const names = tag.labellers?.length ? ` (${tag.labellers.slice(0, 5).join(", ")})` : "";
  return [...said, model, votesFor(tag) + names].filter(Boolean);
}

// A box that offers names as one types. `choose` gets a whole name, or "" once the box is empty.
// When the box is left, a part that only one name holds becomes that name.
function picker(input, find, choose) {
  const offer = loader(find, (names) => {
    input.list.replaceChildren(...names.map((name) => new Option(name, name)));
    if (input.value && names.length === 1 && document.activeElement !== input) [input.value] = names;
    const isKnown = !input.value || names.includes(input.value);
    input.setAttribute("aria-invalid", !isKnown);
    if (isKnown && input.value !== picked(input)) {
      input.dataset.chosen = input.value;
      choose(input.value);
    }
  });
  for (const event of ["input", "focus", "change"]) input.addEventListener(event, () => offer(input.value));
}

function pick(input, name) {
  input.value = input.dataset.chosen = name;
  input.removeAttribute("aria-invalid");
}

const picked = (input) => input.dataset.chosen ?? "";
const findTags = async (q) => (await get("tags", { q })).tags.map(({ name }) => name);

function onEnter(input, action) {
  input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || event.repeat) return;
    event.preventDefault();
    action();
  });
}
