"""The data behind the page's review: which tags it offers, and their evidence."""

import base64
import hashlib
import json
from collections import Counter
from functools import partial
from typing import Any

import numpy as np

from tagsift._arrays import Array, values_at
from tagsift._progress import track
from tagsift.auditing.checks.files import FORMAT_NAME, FORMAT_VERSION, spot_check_format
from tagsift.auditing.checks.row_contents import content_digests
from tagsift.auditing.judging.verdicts import KEEP, VERDICTS, TagVerdicts, Verdicts
from tagsift.auditing.report.evidence import Evidence
from tagsift.auditing.report.queue import review_order
from tagsift.data.dataset import Dataset

_MOST_GIVEN, _MOST_MISSING, _MOST_CHECKED = 3000, 500, 500
_ROW_BYTES, _EARLIER_BYTES = 5_000_000, 1_500_000
# Characters of text and pixels of a picture, for a row in question and for one that is like it.
_IN_FULL, _IN_BRIEF = (1500, 200), (240, 56)
_MOST_KEYED_ROWS = 100_000

Json = dict[str, Any]


def review_data(data: Dataset, verdicts: Verdicts, seed: int) -> Json:
    """What ``page/review.js`` reads. Its size is bounded, however large the data.

    `seed` is that of the spot check.
    """
    evidence = Evidence(data)
    items, rows = _with_rows(_offers(verdicts), verdicts, evidence)
    items.sort(key=lambda item: item.pop("place"))
    _add_votes(items, data)
    return {
        "key": _fingerprint(data, verdicts.given),
        "file": data.input_paths[0].name if data.input_paths else "",
        "last": int(data.row_numbers.max()),
        "numbers": _numbers_by_key(data, rows),
        "format": f"{FORMAT_NAME}-{FORMAT_VERSION}",
        "tags": data.label_names,
        "items": items,
        "rows": rows,
        "earlier": _earlier_checks(data, verdicts, seed),
        "searched": len(evidence.searched),
    }


def to_json(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def _offers(verdicts: Verdicts) -> list[Json]:
    """The cells to offer, in an order in which any first part has its share of each kind."""
    given, missing = verdicts.given, verdicts.missing
    open_given, open_missing = given[given.checked == 0], missing[missing.checked == 0]
    queue = open_given[review_order(open_given.tags, open_given.confidence)]
    likely = open_missing[np.argsort(-open_missing.confidence, kind="stable")]
    lists = [
        (queue, _queue_and_suspects(queue), True),
        (likely, np.arange(len(likely))[:_MOST_MISSING], False),
        (given, np.flatnonzero(given.checked)[:_MOST_CHECKED], True),
        (missing, np.flatnonzero(missing.checked)[:_MOST_CHECKED], False),
    ]
    offers = [
        (rank / len(chosen), _item(cells, index, is_given) | {"place": (number, index)})
        for number, (cells, chosen, is_given) in enumerate(lists)
        for rank, index in enumerate(chosen.tolist())
    ]
    return [item for _, item in sorted(offers, key=lambda offer: offer[0])]


def _queue_and_suspects(queue: TagVerdicts) -> Array:
    """By turns the head of the queue, the most suspect, and the most suspect of each tag."""
    by_tag = np.lexsort((queue.confidence, queue.tags))
    suspects = np.argsort(queue.confidence, kind="stable")
    turn = np.minimum(np.arange(len(queue)), np.argsort(suspects))
    firsts = by_tag[np.unique(queue.tags[by_tag], return_index=True)[1]]
    firsts = firsts[queue.verdict[firsts] != KEEP]
    turn[firsts] = np.minimum(turn[firsts], np.argsort(np.argsort(queue.confidence[firsts])))
    return np.argsort(turn, kind="stable")[:_MOST_GIVEN]


def _item(cells: TagVerdicts, index: int, is_given: bool) -> Json:
    return {
        "row": int(cells.rows[index]),
        "tag": int(cells.tags[index]),
        "confidence": round(float(cells.confidence[index]), 4),
        "verdict": VERDICTS[cells.verdict[index]],
        "given": is_given,
        "checked": bool(cells.checked[index]),
    }


def _with_rows(
    offers: list[Json], verdicts: Verdicts, evidence: Evidence
) -> tuple[list[Json], dict[int, Json]]:
    """The offers whose rows fit in the page; and those rows in full, with similar ones in brief."""
    similar = evidence.similar(np.unique([item["row"] for item in offers]).astype(int))
    describe = partial(_describe, verdicts, evidence)
    rows: dict[int, Json] = {}
    n_bytes = 0
    for count, item in enumerate(track(offers, "Making the report")):
        if n_bytes > _ROW_BYTES:
            return offers[:count], rows
        if "similar" not in rows.get(row := item["row"], {}):
            new = {
                other: describe(other, *_IN_BRIEF) for other in similar[row] if other not in rows
            }
            new[row] = describe(row, *_IN_FULL) | {"similar": similar[row]}
            rows |= new
            n_bytes += _size(new)
    return offers, rows


def _describe(verdicts: Verdicts, evidence: Evidence, row: int, length: int, pixels: int) -> Json:
    tags: Json = {verdict: [] for verdict in VERDICTS}
    for cells in (verdicts.given, verdicts.missing):
        for index in range(*np.searchsorted(cells.rows, [row, row + 1])):
            if cells is verdicts.given or cells.checked[index] > 0:
                tags[VERDICTS[cells.verdict[index]]].append(int(cells.tags[index]))
    columns = range(evidence.n_pictures)
    pictures = [_data_url(evidence.picture(row, column, pixels)) for column in columns]
    return evidence.describe(row, length) | {"pictures": pictures, "tags": tags}


def _data_url(jpeg: bytes | None) -> str | None:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" if jpeg else None


def _numbers_by_key(data: Dataset, described: dict[int, Json]) -> dict[str, int]:
    """The browser knows a row by a key that is the same wherever the row stands in the file."""
    copies: Counter[tuple[str, str]] = Counter()
    numbers = {}
    for row, (digest, id) in enumerate(zip(content_digests(data), data.ids, strict=True)):
        # An id that is a number may be the row's place, which moves.
        name = digest, "" if id.isdecimal() else id
        copies[name] += 1
        if row < _MOST_KEYED_ROWS or row in described:
            key = hashlib.blake2b(json.dumps([*name, copies[name]]).encode(), digest_size=6)
            numbers[base64.b64encode(key.digest()).decode()] = int(data.row_numbers[row])
    return numbers


def _add_votes(items: list[Json], data: Dataset) -> None:
    if data.votes is None:
        return
    rows, tags = (np.array([item[key] for item in items], int) for key in ("row", "tag"))
    for item, votes in zip(items, values_at(data.votes, rows, tags), strict=True):
        item["votes"] = int(votes)
        item["voters"] = None if data.voters is None else int(data.voters[item["row"]])


def _earlier_checks(data: Dataset, verdicts: Verdicts, seed: int) -> list[list[Any]] | None:
    """The page saves these again, so that its file holds every round. None if too many."""
    checks = []
    for cells, kind in [(verdicts.given, "given"), (verdicts.missing, "suggested")]:
        done = cells[cells.checked != 0]
        columns = done.rows, done.tags, done.verdict, done.is_random
        checks += [
            [int(data.row_numbers[row]), data.ids[row], int(tag), VERDICTS[verdict], kind]
            + [spot_check_format(seed)] * bool(is_random)
            for row, tag, verdict, is_random in zip(*columns, strict=True)
        ]
    return checks if _size(checks) <= _EARLIER_BYTES else None


def _fingerprint(data: Dataset, given: TagVerdicts) -> str:
    """The same for every audit of the same rows and tags."""
    digest = hashlib.sha256(json.dumps([data.ids, data.label_names]).encode())
    for numbers in (data.row_numbers, given.rows, given.tags):
        digest.update(np.asarray(numbers, "<i8").tobytes())
    return digest.hexdigest()[:20]


def _size(value: Any) -> int:
    return len(to_json(value).encode("utf-8", "replace"))
