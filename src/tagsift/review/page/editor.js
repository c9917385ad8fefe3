// A row on its own, where any of its tags is put right and any other is added.

const editor = { row: null };

// Keep and Drop for one tag of a row, with the answer that stands pressed.
function verdictButtons(row, tag, rest, how, then) {
  const words = wordsFor(tag.given);
  const buttons = ["keep", "drop"].map((verdict) => {
    const node = element("button", verdict, words[verdict]);
    node.setAttribute("aria-label", `${words[verdict]} ${tag.name}`);
    node.setAttribute("aria-pressed", Boolean(tag.checked) && tag.verdict === verdict);
    onPress(node, rest, () => editTag(row, tag, verdict, how, then));
    return node;
  });
  return element("span", "verdicts", ...buttons);
}

function editTag(row, { name, given }, verdict, how, then) {
  return saving(async () => {
    await then(await post("edit", { row: row.index, tag: name, verdict, how }));
    return `${wordsFor(given).done[verdict]} ${name} on row ${row.number}.`;
  });
}

// Redrawing replaces the buttons, so the keyboard's focus goes to the successor of its own.
function keepingFocus(parent, redraw) {
  const controls = () => [...parent.querySelectorAll("button, input")];
  const place = controls().indexOf(document.activeElement);
  redraw();
  controls()[place]?.focus({ preventScroll: true });
}

function drawEditor(row) {
  const dialog = byId("editor");
  editor.row = row;
  byId("editor-title").textContent = rowName(row);
  byId("editor-content").replaceChildren(content(drawable(row, true)));
  const lines = row.tags.map((tag) => {
    const about = element("span", "", chip(tag), quiet(remarksOn(tag).join(" · ")));
    return element("li", "", about, verdictButtons(row, tag, dialog, "edit", drawEditor));
  });
  keepingFocus(byId("editor-tags"), () => byId("editor-tags").replaceChildren(...lines));
  if (dialog.open) return;
  // Whatever is outside an open dialog cannot be used.
  dialog.append(document.querySelector("footer"));
  dialog.showModal();
  dialog.focus();
}

const openEditor = loader((index) => get(`rows/${index}`), drawEditor);

function addTag() {
  const name = byId("new-tag").value;
  const given = editor.row.tags.some((tag) => tag.name === name && tag.given);
  if (!name) return;
  editTag(editor.row, { name, given }, "keep", "edit", (row) => {
    pick(byId("new-tag"), "");
    drawEditor(row);
  });
}

picker(byId("new-tag"), findTags, () => {});
onEnter(byId("new-tag"), addTag);
byId("add-tag").addEventListener("click", addTag);
byId("close-editor").addEventListener("click", () => byId("editor").close());
byId("editor").addEventListener("close", () => {
  document.body.append(document.querySelector("footer"), byId("fault"));
  app.screen.load();
});
