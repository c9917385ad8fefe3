// Every tag, with the most dropped first.

const TAG_COLUMNS = [
  { title: "Tag" },
  { title: "Verdicts", style: "share optional" },
  { title: "Given", style: "number" },
  { title: "Drop", style: "number" },
  ...["Unsure", "Missing", "Checked"].map((title) => ({ title, style: "number optional" })),
  { title: "", style: "number" },
];

function tagLine(tag) {
  const link = (text, show) => button("link", text, () => showRowsOf(tag.name, show));
  const count = (show) => (tag[show] ? link(figure(tag[show]), show) : quiet("0"));
  return [
    link(element("bdi", "", tag.name), "all"),
    verdictBar(tag),
    figure(tag.given),
    ...["drop", "unsure", "missing", "checked"].map(count),
    button("link", "Check", () => checkTag(tag.name)),
  ];
}

const loadTags = loader(
  () => get("tags", { q: byId("tag-search").value }),
  ({ total, tags }) => {
    const shown = tags.length < total ? `The ${tags.length} most dropped of ` : "";
    byId("tags-found").textContent = shown + plural(total, "tag");
    byId("tags").replaceChildren(table(TAG_COLUMNS, tags.map(tagLine)));
  },
);

SCREENS.tags = { load: loadTags, keys: {} };
byId("tag-search").addEventListener("input", afterAPause(loadTags));
