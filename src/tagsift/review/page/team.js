// Who did what, how well they agree, and the tags on which they do not.

const HOWS = { spot: "random", chosen: "chosen", second: "as a second opinion", edit: "edited", bulk: "in bulk", settle: "settled", imported: "imported" };

function dispute({ tag: name, row }) {
  const tag = row.tags.find((other) => other.name === name);
  const sides = (tag.answers ?? []).map(({ by, verdict, time }) =>
    element("li", verdict, element("b", "", by), ` said ${verdict} `, quiet(when(time))),
  );
  const settle = verdictButtons(row, tag, byId("disputes"), "settle", loadTeam);
  return element(
    "article",
    "panel",
    ...question({ tag: name, given: tag.given, row: drawable(row, true), remarks: [votesFor(tag)] }),
    element("div", "spread settle", element("ul", "", ...sides), settle),
  );
}

function reviewerEntry({ name, counts, last }) {
  const parts = Object.keys(HOWS).filter((how) => counts[how]);
  return element(
    "li",
    "",
    element("div", "spread", element("b", "", name), quiet(when(last))),
    quiet(parts.map((how) => `${figure(counts[how])} ${HOWS[how]}`).join(" · ")),
  );
}

function drawTeam({ reviewers, agreement, disputed, disputes }) {
  const shown = disputes.length < disputed ? `, the first ${disputes.length} below` : "";
  byId("disputes-title").textContent = disputed ? `${plural(disputed, "disagreement")} to settle${shown}` : "";
  const calm = element(
    "div",
    "panel empty",
    element("h3", "", "No disagreement to settle"),
    quiet("Colleagues open this same address under their own names. Each gets different tags, and one question in ten is somebody else's, asked again."),
  );
  keepingFocus(byId("disputes"), () =>
    byId("disputes").replaceChildren(...(disputed ? disputes.map(dispute) : [calm])),
  );
  drawInterval(byId("agreement"), 0, "Same answer", agreement);
  const note = byId("agreement").children[1] ?? byId("agreement").appendChild(element("p", "quiet"));
  note.textContent = agreement
    ? `A 90% interval, from ${plural(agreement.tags, "tag")} that two people answered apart. A disputed tag counts as unchecked until it is settled.`
    : "No tag has been answered by two people yet.";
  const entries = reviewers.length ? reviewers.map(reviewerEntry) : [element("li", "quiet", "Nobody has answered yet.")];
  byId("reviewers").replaceChildren(...entries);
}

const loadTeam = loader(() => get("team"), drawTeam);

SCREENS.team = { load: loadTeam, keys: {} };
