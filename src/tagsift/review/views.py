"""What each screen shows, as plain values for the page's scripts."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse, stats

from tagsift._arrays import Array
from tagsift.auditing.checks.review_store.placing import Cell
from tagsift.auditing.checks.review_store.records import VERDICT_WORDS, Answer
from tagsift.auditing.judging.verdicts import VERDICTS
from tagsift.review.auditor import Opinion
from tagsift.review.queue import FIRST_SPOT_CHECKS, Question
from tagsift.review.refitting import BATCH
from tagsift.review.session import Session

Json = dict[str, Any]

PAGE_SIZE, _MOST_TAGS, _MOST_EXAMPLES, _BINS = 30, 200, 6, 50
_WHOLE_TEXT, _SHORT_TEXT = 20_000, 300


def progress(session: Session, reviewer: str) -> Json:
    ledger, refitter = session.ledger, session.refitter
    # Read first, so that the figures are never older than this says.
    is_behind, opinion, gain = refitter.is_behind, session.opinion, refitter.gain
    with session.lock:
        spot_checks, n_bulk = session.queue.spot_checks(), len(ledger.in_bulk)
        n_answered = int(np.count_nonzero(ledger.actions))
        n_chosen = n_answered + len(ledger.others) - spot_checks.answered - n_bulk
        return {
            "checks": {"spot": spot_checks.answered, "chosen": n_chosen, "bulk": n_bulk},
            "uncounted": spot_checks.answered - spot_checks.counted,
            "isAllAnswered": n_answered == len(ledger.lines),
            "firstSpotChecks": min(FIRST_SPOT_CHECKS, len(ledger.lines)),
            "verdicts": _verdict_counts(opinion.given.verdict),
            "measured": refitter.measured,
            "gain": gain and gain._asdict() | {"batch": BATCH},
            "warnings": [*opinion.warnings, *session.cautions, *filter(None, [refitter.fault])],
            "isBehind": is_behind,
            "canUndo": ledger.can_undo(reviewer),
            "disputed": len(ledger.disputed),
            "unplaced": len(ledger.unplaced),
        }


def question(session: Session, asked: Question | None) -> Json | None:
    """A blind question carries no verdict, confidence or vote, on any of its row's tags."""
    if asked is None:
        return None
    (index, tag), is_blind = asked.cell, asked.how != "chosen"
    shown = {
        "how": asked.how,
        "tag": session.data.label_names[tag],
        "given": session.ledger.lines.find(asked.cell) is not None,
    }
    if is_blind:
        lines = session.ledger.lines
        tags = [
            {"name": session.data.label_names[lines.tags[line]]} for line in lines.of_row(index)
        ]
        return shown | {
            "row": _content(session, index, _WHOLE_TEXT) | {"tags": tags},
            "similar": [],
        }
    similar = session.evidence.similar(np.array([index]))[index]
    return shown | {
        "row": row(session, index),
        "similar": [row(session, other, _SHORT_TEXT) for other in similar],
    }


def row(
    session: Session, index: int, length: int = _WHOLE_TEXT, opinion: Opinion | None = None
) -> Json:
    """A row with every tag that it was given, may lack, or that somebody answered."""
    opinion, names = opinion or session.opinion, session.data.label_names
    tags: dict[int, Json] = {}
    for verdicts, given in [(opinion.given, True), (opinion.missing, False)]:
        for line in range(*np.searchsorted(verdicts.rows, [index, index + 1])):
            if given or not verdicts.checked[line]:
                tag = int(verdicts.tags[line])
                tags[tag] = {
                    "name": names[tag],
                    "given": given,
                    "verdict": VERDICTS[verdicts.verdict[line]] if given else "missing",
                    "confidence": None
                    if verdicts.checked[line]
                    else float(verdicts.confidence[line]),
                }
    with session.lock:
        for tag in session.ledger.others_of(index):
            tags.setdefault(tag, {"name": names[tag], "given": False, "confidence": None})
        for tag, shown in tags.items():
            if (standing := session.ledger.standing((index, tag))).answers:
                shown["verdict"] = VERDICT_WORDS[standing.value] if standing.value else "disputed"
                shown["checked"] = True
                shown["answers"] = list(map(_answer, standing.answers))
    _add_votes(session, index, tags)
    return _content(session, index, length) | {"tags": list(tags.values())}


def rows(session: Session, indices: Array, opinion: Opinion | None = None) -> list[Json]:
    return [row(session, index, _SHORT_TEXT, opinion) for index in indices.tolist()]


def tags(session: Session, query: str) -> Json:
    """The tags whose name holds `query`, those with most drops first."""
    opinion, names = session.opinion, session.data.label_names
    given = opinion.given

    def count(chosen: Array) -> Array:
        return np.bincount(chosen, minlength=len(names))

    columns = {name: count(given.tags[given.verdict == code]) for code, name in enumerate(VERDICTS)}
    columns["given"], columns["checked"] = count(given.tags), count(given.tags[given.checked != 0])
    columns["missing"] = count(opinion.missing.tags[opinion.missing.checked == 0])
    found = np.flatnonzero(session.search.tags(query))
    is_other = np.array([names[tag] != query for tag in found], bool)
    order = found[np.lexsort((-columns["given"][found], -columns["drop"][found], is_other))]
    listed = [
        {"name": names[tag]} | {name: int(counts[tag]) for name, counts in columns.items()}
        for tag in order[:_MOST_TAGS]
    ]
    return {"total": len(found), "tags": listed}


def team(session: Session) -> Json:
    ledger = session.ledger
    with session.lock:
        reviewers = [
            {"name": name, "counts": dict(person.counts), "last": person.actions[-1][0].time}
            for name, person in sorted(ledger.reviewers.items())
            if person.actions
        ]
        agreed, twice = sum(ledger.answered_twice.values()), len(ledger.answered_twice)
        disputed = sorted(ledger.disputed)
    agreement = None
    if twice:
        low, high = stats.binomtest(agreed, twice).proportion_ci(0.9, "wilson")
        agreement = {"tags": twice, "estimate": agreed / twice, "low": low, "high": high}
    disputes = [
        {"tag": session.data.label_names[tag], "row": row(session, index)}
        for index, tag in disputed[:PAGE_SIZE]
    ]
    return {
        "reviewers": reviewers,
        "agreement": agreement,
        "disputed": len(disputed),
        "disputes": disputes,
    }


def cut(session: Session, opinion: Opinion) -> Json:
    """What the cleaned copy would lose, and the unchecked tags on either side of the cut."""
    given, names, dropped = opinion.given, session.data.label_names, opinion.dropped
    is_open = given.checked == 0
    added = opinion.missing.rows[opinion.missing.checked > 0]
    n_kept = np.bincount(np.append(given.rows[~dropped], added), minlength=len(session.data.ids))
    histogram = {
        side: np.histogram(given.confidence[is_open & chosen], _BINS, (0, 1))[0].tolist()
        for side, chosen in [("drop", dropped), ("keep", ~dropped)]
    }

    def nearest(chosen: Array) -> list[Json]:
        lines = np.flatnonzero(chosen & is_open)
        lines = lines[np.argsort(np.abs(given.confidence[lines] - opinion.cut))[:_MOST_EXAMPLES]]
        shown = rows(session, given.rows[lines], opinion)
        return [
            {"tag": names[given.tags[line]], "row": row}
            for line, row in zip(lines, shown, strict=True)
        ]

    worst = Counter(given.tags[dropped].tolist()).most_common(_MOST_EXAMPLES)
    return {
        "cut": opinion.cut,
        "outputs": session.outputs(),
        "verdicts": _verdict_counts(given.verdict),
        "added": len(added),
        "spared": int((is_open & ~dropped & (given.confidence < opinion.cut)).sum()),
        "emptied": len(np.unique(given.rows[n_kept[given.rows] == 0])),
        "measured": opinion.measured,
        "histogram": histogram,
        "worst": [[names[tag], count] for tag, count in worst],
        "lastDropped": nearest(dropped),
        "firstKept": nearest(~dropped),
    }


def unplaced(session: Session, start: int) -> Json:
    listed = [
        _answer(answer)
        | {"number": address.row, "id": address.id, "tag": address.tag, "reason": reason}
        for address, answer, reason in session.ledger.unplaced[start : start + _MOST_TAGS]
    ]
    return {"total": len(session.ledger.unplaced), "answers": listed}


def undone(session: Session, answers: list[tuple[Cell, Answer]]) -> Json:
    if not answers:
        return {"count": 0}
    index, tag = answers[0][0]
    number = int(session.data.row_numbers[index])
    return {"count": len(answers), "tag": session.data.label_names[tag], "number": number}


def _content(session: Session, index: int, length: int) -> Json:
    pictures = [
        f"api/rows/{index}/pictures/{column}" for column in range(session.evidence.n_pictures)
    ]
    return session.evidence.describe(index, length) | {"index": index, "pictures": pictures}


def _answer(answer: Answer) -> Json:
    verdict = VERDICT_WORDS[answer.value]
    return {"by": answer.author, "verdict": verdict, "how": answer.how, "time": answer.action.time}


def _add_votes(session: Session, index: int, tags: dict[int, Json]) -> None:
    data = session.data
    if data.votes is not None:
        votes = sparse.coo_array(data.votes[index : index + 1])
        counts = dict(zip(votes.col.tolist(), votes.data.tolist(), strict=True))
        for tag, shown in tags.items():
            shown["votes"] = int(counts.get(tag, 0))
            shown["voters"] = None if data.voters is None else int(data.voters[index])
    if given := session.search.labellers_of(index):
        for shown in tags.values():
            shown["labellers"] = [labeller for labeller, tag in given if tag == shown["name"]]


def _verdict_counts(verdicts: Array) -> dict[str, int]:
    return dict(zip(VERDICTS, np.bincount(verdicts, minlength=len(VERDICTS)).tolist(), strict=True))
