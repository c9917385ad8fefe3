"""Which columns hold the tags and the truth, when no option says."""

import re
from collections import Counter
from itertools import groupby, pairwise
from typing import NoReturn

import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.answers import AMOUNT, NO, YES, answer_of, answer_words
from tagsift.data.tables.numbers import MISSING
from tagsift.data.tables.records import kind_of
from tagsift.data.tables.spelling import ANGLED_URIS, URIS, MalformedListError, Spelling
from tagsift.data.tables.table import Column, Table, as_text, is_list, is_text, sample
from tagsift.data.tags import tag_key


def find_truth(table: Table, free: list[str], tags: list[str]) -> list[str]:
    """A column named as the truth, or yes-or-no columns named like ``true_sport``."""
    named = [title for title in free if names.says(names.TRUTH, title)]
    # A yes-or-no column called "gold" is a tag or a feature.
    named = [title for title in named if not {"1", "yes", "true"} & _answers(table, title)]
    # Data sets for partial labels keep the truth in `target` or `labels`, beside the candidates.
    if not named and any(names.says(names.CANDIDATES, title) for title in tags or free):
        named = [title for title in free if names.plain(title) in ("target", "labels")]
    if len(named) > 1:
        _stop(table, "truth", [[title] for title in named])
    if named:
        return named
    stems = {tag_key(names.TAG_PREFIX.sub("", title)) for title in table.columns}
    return [
        title
        for title in free
        if names.TRUTH_AFFIX.search(title)
        and tag_key(names.TAG_PREFIX.sub("", names.TRUTH_AFFIX.sub("", title))) in stems
        and answer_words(table.columns[title]) is not None
    ]


def find_tags(table: Table, free: list[str], options: ReadOptions) -> list[str]:
    """The one reading of the table's tags. A model's new rows, and annotated ones, need none."""
    export, tagged = table.export, table.tagged
    if options.label_count is not None:
        return _counted(table, free, options)
    if export.is_matrix:
        return free
    readings = [[title] for title in free if title in export.questions]
    if len(readings) > 1 and table.description.startswith("Mechanical Turk"):
        # Its forms also have checkboxes, a column each, and boxes for comments.
        readings = _readings(table, [title for [title] in readings]) or readings
    elif not export.questions and export.answers is None:
        readings = _readings(table, free)
    if options.trained is not None:
        return _as_trained(tagged, free, readings, options.trained.label_names)
    if len(readings) > 1:
        _stop(table, "tags", readings)
    if readings or options.annotations is not None:
        return readings[0] if readings else []
    if export.answers is not None:
        raise InputError(
            f"{table.name}: no annotation has choices for a whole task, and the labels of regions "
            "such as boxes, polygons and spans are not read. Label some tasks with Choices first."
        )
    raise InputError(
        f"{table.name}: no column of tags was found among {quoted(table.columns, 20)}. "
        "Name it with --tags, or count a column a tag, as in --labels last:6."
    )


def _counted(table: Table, free: list[str], options: ReadOptions) -> list[str]:
    """The columns at one end. MEKA counts from the start and Mulan from the end."""
    assert options.label_count is not None
    size, end = options.label_count
    if (
        not 0
        < size
        < len(free) + bool(options.text or options.image or options.features is not None)
    ):
        raise InputError(
            f"--labels {options.labels}: {table.name} has {len(free)} columns to choose from."
        )
    ends = {"first": free[:size], "last": free[-size:]}
    is_numbers = all(kind_of(table.columns[title], title) in ("number", None) for title in free)
    table.export.is_matrix = is_numbers and bool(table.separator) and not options.text
    binary = [end for end in ends if all(_answers(table, title) for title in ends[end])]
    if end is None and len(binary) != 1 and table.export.is_matrix:
        which = "both the first and the last" if binary else "neither the first nor the last"
        raise InputError(
            f"{table.name}: {which} {size} columns have two values each, as labels do. "
            f"Say which with --labels first:{size} or --labels last:{size}."
        )
    return ends[end or next(iter(binary), "first")]


def tag_names(titles: list[str]) -> dict[str, str]:
    """The tag of each yes-or-no column: its name, less a prefix such as ``tag_`` that all share."""
    stems = titles
    for affix in (*names.FORM_AFFIXES, names.TRUTH_AFFIX.search, names.TAG_PREFIX.match):
        found = [match for match in map(affix, stems) if match]
        shorter = [match.string[: match.start()] + match.string[match.end() :] for match in found]
        if len(set(shorter)) == len(stems) and all(shorter) and not "".join(shorter).isdecimal():
            stems = shorter
    return dict(zip(stems, titles, strict=True))


def are_indicators(table: Table, titles: list[str]) -> bool:
    """Whether these are a column a tag. One alone, of 0 and 1, is a column of the tags 0 and 1."""
    if len(titles) < 2:
        return False
    answers = sum(bool(_answers(table, title)) for title in titles)
    empty = sum(not len(sample(table.columns[title][:1000])) for title in titles)
    return (answers > 0 and answers >= (len(titles) - empty) / 2) or _are_amounts(table, titles)


def _are_amounts(table: Table, titles: list[str]) -> bool:
    """Counts, scores, or 1, 0 and -1. Where numbers are tags, a row has none of them twice."""
    if any(names.says(names.NUMBERED_TAG, title) for title in titles):
        return False
    columns = [as_text(table.columns[title][:200]).to_pylist() for title in titles[:50]]
    rows = [list(filter(None, row)) for row in zip(*columns, strict=True)]
    cells = [cell for row in rows for cell in row]
    are_numbers = [bool(AMOUNT.fullmatch(cell.removeprefix("-"))) for cell in cells]
    has_fractions = any(re.fullmatch(r"0?[.,]\d*[1-9]\d*", cell) for cell in cells)
    repeats = sum(len(set(row)) < len(row) for row in rows) > len(rows) / 20
    return sum(are_numbers) > 0.95 * len(cells) and (repeats or has_fractions)


def _answers(table: Table, title: str) -> set[str]:
    return (answer_words(table.columns[title]) or set()) - {""}


def _readings(table: Table, free: list[str]) -> list[list[str]]:
    words = {title: answer_words(table.columns[title]) for title in free}
    indicators = _indicator_readings(table, words)
    in_group = {title for group in indicators for title in group}
    others = [title for title in free if title not in in_group or words[title] == {""}]
    named = [title for title in others if names.says(names.TAGS, names.unrepeated(title))]
    maybe = [title for title in others if names.says(names.MAYBE_TAGS, title)]
    numbered = [title for title in others if names.says(names.NUMBERED_TAG, title)]
    lists = [title for title in named + maybe if holds_lists(table.columns[title])]
    # "shipping_label" is no rival to "tags", unless it holds lists.
    if simple := [t for t in named if re.fullmatch(r"(tag|label)s?(_\d+)?", names.plain(t))]:
        named = [title for title in named if title in simple or title in lists]
    readings = [[title] for title in dict.fromkeys(named + lists)]
    # Jira repeats the column "Labels" for each tag of a row.
    if not lists and len(named) > 1 and len(set(map(names.unrepeated, named))) == 1:
        return [named]
    if len(numbered) > 1 and not indicators:
        readings.append(numbered)
    if lists or any(names.plain(title).endswith("s") for title in named):
        return readings
    others = [title for title in others if not names.says(names.TEXT, title)]
    unnamed = [[title] for title in others if holds_lists(table.columns[title])]
    # Numbers such as 2,3 are lists only if nothing else is.
    worded = [[title] for [title] in unnamed if not _are_decimals(table.columns[title])]
    if readings:
        return readings + indicators + [one for one in worded if one[0] not in named + numbered]
    plural = [title for title in maybe if names.plain(title).endswith("s")]
    if indicators:
        # Two yes-or-no columns are as often features, beside a "topic".
        rivals = plural if len(indicators[0]) > 2 else maybe
        return worded + indicators + [[title] for title in rivals]
    return worded + [[title] for title in plural or maybe] or unnamed or _repeating(table, others)


def _repeating(table: Table, titles: list[str]) -> list[list[str]]:
    """With no header, or in an export, any column of few values may hold one tag a row."""
    if names.numbered(0) not in table.columns and table.export.item is None:
        return []
    samples = {title: sample(table.columns[title]).to_pylist() for title in titles}
    return [[title] for title, cells in samples.items() if 1 < len(set(cells)) <= len(cells) / 2]


def _indicator_readings(table: Table, words: dict[str, set[str] | None]) -> list[list[str]]:
    """The yes-or-no columns: as one group, or as several if some may be features."""
    titles = list(words)
    binary = [title for title in titles if (words[title] or set()) - {""}]
    if not binary:
        return []
    # Beside them, an empty column is a tag that no row has, and a typing slip makes no feature.
    marks_only = all(words[title] <= YES | {""} for title in binary)  # type: ignore[operator]
    members = set(binary)
    for order in (titles, titles[::-1]):
        for previous, title in pairwise(order):
            is_blank = words[title] == {""} and marks_only and not names.says(names.TEXT, title)
            if previous in members and (is_blank or _is_nearly_binary(table.columns[title])):
                members.add(title)
    binary = [title for title in titles if title in members]
    if len(binary) < 2:
        return []
    prefixed = [title for title in binary if re.match(r"(?i)(tag|label|class|y)s?[\W_\d]", title)]
    if len(prefixed) > 1:
        return [prefixed]
    # One that is named or filled in unlike the others may be a feature.
    named_alike = [title for title in binary if not names.says(names.FLAG, title)]
    yeses = {title: frozenset(YES & (words[title] or set())) for title in binary}
    usual = Counter(yeses.values()).most_common(1)[0][0]
    filled_alike = [title for title in binary if yeses[title] <= usual]
    for alike in (named_alike, filled_alike if usual else []):
        if 1 < len(alike) < len(binary):
            return [alike, binary]
    runs = [list(run) for inside, run in groupby(titles, members.__contains__) if inside]
    if len(runs) == 1 or titles == sorted(titles):
        return [binary]
    return [max(runs, key=len), binary]


def _is_nearly_binary(column: Column) -> bool:
    if is_list(column) or not any(answer_words(column[at : at + 3]) for at in (0, 3, 6)):
        return False
    counts = Counter(map(answer_of, sample(column).to_pylist()))
    strays = sum(count for word, count in counts.items() if word not in YES | NO | MISSING)
    return strays <= max(counts.total() >= 10, counts.total() // 100) and bool(YES & {*counts})


def holds_lists(column: Column) -> bool:
    """Whether some cells list several short names, which other cells use too."""
    if is_list(column):
        if pa.types.is_floating(column.type.value_type):
            return False
        lists = [list(map(str, tags or [])) for tags in column[:500].to_pylist()]
    elif is_text(column):
        cells = [cell for cell in sample(column, 300).to_pylist() if len(cell) < 2000]
        if not any(re.search(r"[^\d.\-]", cell) for cell in cells):
            return False
        spelling = Spelling.infer(cells)
        if ANGLED_URIS in spelling.separators:
            return True
        if " " in spelling.separators and not re.fullmatch(r"[\d ]+", "".join(cells)):
            return False
        try:
            lists = list(map(spelling.tags, cells))
        except MalformedListError:
            return False
    else:
        return False
    tags = [tag for row in lists for tag in row]
    vocabulary = set(tags)
    if max(map(len, lists), default=0) < 2 or any(
        re.fullmatch(r"-?\d*\.\d+", t) for t in tags[:50]
    ):
        return False
    if is_text(column) and URIS in spelling.separators:
        return True
    are_short = sum(len(tag.split()) for tag in vocabulary) <= 3 * len(vocabulary)
    # In "Paris, France" the parts recur too, but every cell has two, and they keep their order.
    numbered = {pair for row in lists for pair in enumerate(row)}
    vary = len(set(map(len, lists))) > 1 or len(numbered) > 1.2 * len(vocabulary)
    return are_short and len(vocabulary) <= 0.7 * len(tags) and vary


def _are_decimals(column: Column) -> bool:
    return all(re.fullmatch(r"[-\d. ]+(,\d+)?", cell) for cell in sample(column).to_pylist())


def _as_trained(
    table: Table, free: list[str], readings: list[list[str]], label_names: list[str]
) -> list[str]:
    """Of the possible readings, the one that has the model's tags."""
    known = set(map(tag_key, label_names))

    def n_known(titles: list[str]) -> int:
        if are_indicators(table, titles):
            return len(known & set(map(tag_key, tag_names(titles))))
        cells = [cell for title in titles for cell in sample(table.columns[title], 100).to_pylist()]
        text = tag_key(" ".join(cells))
        return sum(tag in text for tag in list(known)[:1000])

    by_name = [title for title in free if tag_key(title) in known]
    readings = readings + [by_name] * are_indicators(table, by_name)
    if len(readings) == 1 and not are_indicators(table, readings[0]):
        return readings[0]
    return max((titles for titles in readings if n_known(titles)), key=n_known, default=[])


def _stop(table: Table, flag: str, readings: list[list[str]]) -> NoReturn:
    def describe(titles: list[str]) -> str:
        if set(titles) > set(readings[0]):
            return f"those and {quoted(title for title in titles if title not in readings[0])}"
        return quoted(titles) if len(titles) == 1 else f"the columns {quoted(titles)}"

    first = ",".join(readings[0]) if len(readings[0]) <= 10 else "A,B,C"
    raise InputError(
        f"{table.name}: the {flag} could be in {' or in '.join(map(describe, readings[:5]))}. "
        f"Choose with --{flag}, as in --{flag} {first!r}, or rule a column out with --ignore."
    )
