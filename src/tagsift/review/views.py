"""What each screen shows, as plain values for the page's scripts."""

from collections import Counter

import numpy as np
from scipy import stats

from tagsift._arrays import Array
from tagsift.auditing.wording import plural
from tagsift.judge import OTHER_TAGS, Pairs
from tagsift.judge.deciding import drop_cut
from tagsift.review.assessment import Assessment
from tagsift.review.browsing import Show, marks
from tagsift.review.cards import Json, author
from tagsift.review.ledger import Step
from tagsift.review.session import COMMAND_LINE, Session
from tagsift.review.worth import BATCH

PAGE_SIZE, _MOST_TAGS, _MOST_EXAMPLES, _SHORT_TEXT = 30, 200, 5, 300
_COLUMNS: tuple[Show, ...] = ("given", "drop", "add", "unsure", "missing", "answered")
_STORED_JUDGE = "With --model your answers are obeyed and measured, but the judge does not learn."


def progress(session: Session, reviewer: str) -> Json:
    ledger, queue, assessment = session.ledger, session.queue, session.assessment
    warnings = [*session.warnings, *session.store.content.cautions, session.refitter.fault]
    warnings += [_STORED_JUDGE] * (session.settings.scorer.stored is not None)
    # A handful of checks would give figures that swing from one end to the other.
    measured: Json | None = None if assessment.measured is None else {**assessment.measured}
    with session.lock:
        if measured and assessment.measured and assessment.measured.get("rows", 0) < queue.n_first:
            has_tags = len(ledger.random_tags - ledger.random_rows) >= queue.n_first
            measured = measured | {"gain": None} if has_tags else None
        last = ledger.last_step(reviewer)
        return {
            "version": [ledger.version, assessment.version],
            "random": queue.n_random,
            "firstRandom": queue.n_first,
            "fewestRows": session.fewest_rows,
            "read": len(ledger.read),
            "skipped": len(ledger.skipped),
            "disputed": len(ledger.disputed),
            "unplaced": len(session.store.content.unplaced),
            "measured": measured,
            "forecast": {"rows": BATCH, "gain": assessment.forecast},
            "mayStop": session.may_stop,
            "warnings": list(filter(None, warnings)),
            "undoable": last and describe(session, last)["text"],
        }


def describe(session: Session, step: Step) -> Json:
    """What an action did, and the place on the page that shows it."""
    names, answers = session.data.label_names, step.answers
    if step.action.file:
        text = f"Imported {plural(len(answers), 'answer')} from {step.action.file}."
        return {"text": text, "place": {"screen": "finish"}}
    if not answers:
        return {"text": "Moved the cut.", "place": {"screen": "finish"}}
    _, row, how, values = answers[0]
    if how == "bulk":
        [(tag, value)] = values.items()
        text = f"Marked {names[tag]} as {'right' if value > 0 else 'wrong'}"
        text += f" on {plural(len(answers), 'row')}."
        return {"text": text, "place": {"screen": "rows", "tag": tag}}
    given = session.given(row)
    said: dict[str, list[str]] = {"dropped": [], "added": [], "kept": [], "left out": []}
    for tag, value in values.items():
        if value and tag != OTHER_TAGS:
            verbs = ("dropped", "kept") if tag in given else ("left out", "added")
            said[verbs[value > 0]].append(names[tag])
    if OTHER_TAGS in values:
        said["kept"] = said["left out"] = []
    text = "; ".join(f"{verb} {', '.join(tags)}" for verb, tags in said.items() if tags)
    text = text or ("right as it is" if any(values.values()) else "skipped")
    if row in session.ledger.disputed:
        text += ". Somebody answered otherwise: see Team"
    place = {"screen": "check"} if step.is_from_the_queue else {"screen": "row", "row": row}
    return {"text": f"Row {session.data.row_numbers[row]}: {text}.", "place": place}


def rows(session: Session, assessment: Assessment, indices: Array) -> list[Json]:
    """Each row in brief, with what becomes of its tags."""
    pairs = assessment.pairs.take(indices)
    states: list[Show] = ["drop", "add", "unsure", "missing", "given"]
    state = np.select([marks(pairs, each) for each in states], states, "")
    listed = []
    for at, row in enumerate(indices.tolist()):
        disputed = session.ledger.standing(row).disputed
        tags = [
            {
                "tag": int(pairs.tags[line]),
                "state": "disputed" if pairs.tags[line] in disputed else state[line],
                "answered": bool(pairs.answer[line]),
            }
            for line in range(*pairs.starts[at : at + 2])
            if state[line] or pairs.tags[line] in disputed
        ]
        listed.append(session.contents.describe(row, _SHORT_TEXT) | {"tags": tags})
    return listed


def similar(session: Session, row: int) -> list[Json]:
    """With the file's own tags, and no others."""
    return [
        session.contents.describe(other, _SHORT_TEXT)
        | {"tags": [{"tag": tag, "state": "given"} for tag in session.given(other)]}
        for other in session.contents.similar(row)
    ]


def tags(session: Session, pairs: Pairs, query: str, most: int = _MOST_TAGS) -> Json:
    """The tags whose name holds `query`, the most changed first."""
    counts = {
        show: np.bincount(pairs.tags[marks(pairs, show)], minlength=pairs.n_tags)
        for show in _COLUMNS
    }
    is_live = session.source.merge_targets == np.arange(pairs.n_tags)
    found = np.flatnonzero(session.search.tags(query) & is_live)
    order = found[np.lexsort((-counts["given"][found], -(counts["drop"] + counts["add"])[found]))]
    listed = [
        {"tag": tag} | {show: int(counts[show][tag]) for show in _COLUMNS}
        for tag in order[:most].tolist()
    ]
    return {"total": len(found), "tags": listed}


def team(session: Session, assessment: Assessment) -> Json:
    ledger = session.ledger
    with session.lock:
        steps, disputed = list(ledger.steps.values()), sorted(ledger.disputed)
    counts, last, firsts = Counter[str](), {}, dict[tuple[int, int], dict[str, set[int]]]()
    for step in steps:
        if step.answers and not step.action.file:
            counts[step.action.reviewer] += any(step.answers[0].values.values())
            last[step.action.reviewer] = step.action.time
        # Only a first answer, given without sight of another's, says anything about agreement.
        if step.is_from_the_queue and any((values := step.answers[0].values).values()):
            true = {tag for tag, value in values.items() if value > 0}
            of_question = firsts.setdefault((step.answers[0].row, min(values)), {})
            of_question.setdefault(step.action.reviewer, true)
    twice = [list(said.values()) for said in firsts.values() if len(said) > 1]
    agreement = None
    if twice:
        agreed = sum(all(true == said[0] for true in said) for said in twice)
        low, high = stats.binomtest(agreed, len(twice)).proportion_ci(0.9, "wilson")
        agreement = {"rows": len(twice), "estimate": agreed / len(twice), "low": low, "high": high}
    return {
        "reviewers": [{"name": n, "answers": counts[n], "last": last[n]} for n in sorted(last)],
        "agreement": agreement,
        "disputed": len(disputed),
        "rows": rows(session, assessment, np.array(disputed[:PAGE_SIZE], int)),
    }


def finish(session: Session, assessment: Assessment) -> Json:
    """What the cleaned copy would be, with the changes that the judge is least sure of."""
    pairs, judgement = assessment.pairs, assessment.judgement
    is_dropped, is_added = marks(pairs, "drop"), marks(pairs, "add")
    lost, gained, kept = (pairs.row_sums(each) > 0 for each in (is_dropped, is_added, pairs.kept))
    n_replaced = int((lost & gained).sum()) * judgement.judge.one_label
    at = np.flatnonzero((is_dropped | is_added) & (pairs.answer == 0))
    closest = pairs.rows[at[np.argsort(-np.abs(pairs.probability[at] - pairs.kept[at]))]]
    examples = list(dict.fromkeys(closest[: 10 * _MOST_EXAMPLES].tolist()))[:_MOST_EXAMPLES]
    with session.lock:
        imports = [
            {"action": id, "name": author(session.ledger, answers[0]), "answers": len(answers)}
            | {"by": "the command line" if action.reviewer == COMMAND_LINE else action.reviewer}
            for id, (action, answers) in session.ledger.steps.items()
            if action.file
        ]
    unplaced = [
        {"number": old.row.number, "id": old.row.id, "by": old.action.file or old.action.reviewer}
        | {"reason": reason, "values": [value[:2] for value in old.values if value.tag]}
        for old, reason in session.store.content.unplaced[:_MOST_TAGS]
    ]
    return {
        "version": assessment.version,
        "dropped": int(is_dropped.sum()) - n_replaced,
        "added": int(is_added.sum()) - n_replaced,
        "replaced": n_replaced,
        "byAnswers": int(((is_dropped | is_added) & (pairs.answer != 0)).sum()),
        "rowsChanged": int((lost | gained).sum()),
        "emptied": int((lost & ~kept).sum()),
        "oneLabel": judgement.judge.one_label,
        "isCautious": judgement.is_cautious,
        "cut": drop_cut(judgement.judge, judgement.rules),
        "isCutChosen": session.ledger.cut is not None,
        "tags": tags(session, pairs, "", _MOST_EXAMPLES)["tags"],
        "examples": rows(session, assessment, np.array(examples, int)),
        "imports": imports,
        "unplaced": unplaced,
    }
