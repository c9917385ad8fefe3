"""Which columns hold the tags and the truth, when no option says."""

import re
from collections import Counter
from itertools import groupby, pairwise

import pyarrow as pa

from tagsift._errors import InputError
from tagsift.data.messages import quoted
from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.dates import is_date
from tagsift.data.tables.kinds import kind_of
from tagsift.data.tables.spelling import ANGLED_URIS, URIS, Spelling
from tagsift.data.tables.table import Column, Table, titles_of
from tagsift.data.tables.words import AMOUNT, MISSING, NO, YES, answer_of, are_sentences
from tagsift.data.tags import tag_key

# One way of reading a table: the columns that would hold its tags.
_Reading = list[Column]
# Mechanical Turk's checkboxes are Answer.sport.on, or Answer.topics.sport.
_FORM_AFFIXES = [re.compile(r"(?i)(?<=\w)\.on$"), re.compile(r"(?i)^Answer\.(?:[^.]+\.)?")]


def find_truth(table: Table, free: list[Column], tags: list[str]) -> list[Column]:
    """A column named as the truth, or yes-or-no columns named like ``true_sport``."""
    # A yes-or-no column called "gold" is a tag or a feature.
    named = [
        c
        for c in free
        if c.title in names.TRUTH and not {"1", "yes", "true"} & (c.answers() or set())
    ]
    # Data sets for partial labels keep the truth in `target` or `labels`, beside the candidates.
    if not named and any(title in names.CANDIDATES for title in tags or titles_of(free)):
        named = [column for column in free if names.plain(column.title) in ("target", "labels")]
    if len(named) > 1:
        raise _ambiguity("truth", [[column] for column in named])
    stems = {tag_key(names.TAG_PREFIX.sub("", title)) for title in table.columns}
    return named or [
        column
        for column in free
        if (stem := names.TRUTH_AFFIX.sub("", column.title)) != column.title
        and tag_key(names.TAG_PREFIX.sub("", stem)) in stems
        and column.answers() is not None
    ]


def find_tags(table: Table, free: list[Column], options: ReadOptions) -> list[Column]:
    """The one reading of the table's tags. A model's new rows, and annotated ones, need none."""
    export = table.export
    if options.label_count is not None:
        return _counted(table, free, options, *options.label_count)
    if export.is_matrix:
        return free
    asked = [column for column in free if column.title in export.questions]
    readings = [[column] for column in asked]
    if len(asked) > 1 and table.description.startswith("Mechanical Turk"):
        # Mechanical Turk's forms also have checkboxes, a column each, and boxes for comments.
        readings = _readings(asked) or readings
    elif not export.questions and export.answers is None:
        readings = _readings(free)
        is_needed = options.trained is None and options.annotations is None
        if not readings and (is_needed or table.has("column 1") or export.item):
            readings = [[column] for column in free if _holds_classes(column)]
    if options.trained is not None:
        return _as_trained(free, readings, set(map(tag_key, options.trained.label_names)))
    if len(readings) > 1:
        raise _ambiguity("tags", readings)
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


def _counted(
    table: Table, free: list[Column], options: ReadOptions, size: int, end: str | None
) -> list[Column]:
    """The columns at one end. MEKA counts from the start and Mulan from the end."""
    has_features = bool(options.text or options.image) or options.features is not None
    if not 0 < size < len(free) + has_features:
        raise InputError(
            f"--labels {options.labels}: {table.name} has {len(free)} columns to choose from."
        )
    ends = {"first": free[:size], "last": free[-size:]}
    are_numbers = all(kind_of(column) in ("number", None) for column in free)
    table.export.is_matrix = are_numbers and bool(table.separator) and not options.text
    binary = [end for end in ends if all(map(Column.answers, ends[end]))]
    if end is None and len(binary) != 1 and table.export.is_matrix:
        which = "both the first and the last" if binary else "neither the first nor the last"
        raise InputError(
            f"{table.name}: {which} {size} columns have two values each, as labels do. "
            f"Say which with --labels first:{size} or --labels last:{size}."
        )
    return ends[end or next(iter(binary), "first")]


def tag_names(titles: list[str]) -> list[str]:
    """The tag of each yes-or-no column: its name, less a prefix such as ``tag_`` that all share."""
    for affix in (*_FORM_AFFIXES, names.TRUTH_AFFIX, names.TAG_PREFIX):
        stems = [affix.sub("", title, count=1) for title in titles if affix.search(title)]
        if len(set(stems)) == len(titles) and all(stems) and not "".join(stems).isdecimal():
            titles = stems
    return titles


def are_indicators(columns: list[Column]) -> bool:
    """Whether these are a column a tag. One alone, of 0 and 1, is a column of the tags 0 and 1."""
    if len(columns) < 2:
        return False
    n_binary = sum(bool(column.answers()) for column in columns)
    if n_binary and n_binary >= sum(bool(column[:1000].sample()) for column in columns) / 2:
        return True
    # Counts, scores, or 1, 0 and -1. Where numbers are tags, a row has none of them twice.
    head = zip(*(column[:200].cells() for column in columns[:50]), strict=True)
    rows = [list(filter(None, row)) for row in head]
    cells = [cell for row in rows for cell in row]
    n_numbers = sum(bool(AMOUNT.fullmatch(cell.removeprefix("-"))) for cell in cells)
    has_fractions = any(re.fullmatch(r"0?[.,]\d*[1-9]\d*", cell) for cell in cells)
    repeats = sum(len(set(row)) < len(row) for row in rows) > len(rows) / 20
    are_slots = any(column.title in names.NUMBERED_TAG for column in columns)
    return n_numbers > 0.95 * len(cells) and (repeats or has_fractions) and not are_slots


def _readings(free: list[Column]) -> list[_Reading]:
    indicators = _indicator_readings(free)
    in_group = {column for group in indicators for column in group if column.answers() != set()}
    others = [column for column in free if column not in in_group]
    # Jira repeats the column "Labels" for each tag of a row, and pandas numbers the repeats.
    stems = {column: re.sub(r" \(\d+\)$|\.\d+$", "", column.title) for column in others}
    named = [column for column in others if stems[column] in names.TAGS]
    maybe = [column for column in others if column.title in names.MAYBE_TAGS]
    numbered = [column for column in others if column.title in names.NUMBERED_TAG]
    lists = list(filter(_holds_lists, named + maybe))
    # "shipping_label" is no rival to "tags", unless it holds lists.
    if simple := [c for c in named if re.fullmatch(r"(tag|label)s?(_\d+)?", names.plain(c.title))]:
        named = [column for column in named if column in simple + lists]
    if not lists and len(named) > 1 and len(set(map(stems.get, named))) == 1:
        return [named]
    readings = [[column] for column in dict.fromkeys(named + lists)]
    readings += [numbered] if len(numbered) > 1 and not indicators else []
    plural = [column for column in named + maybe if names.plain(column.title).endswith("s")]
    if lists or set(plural) & set(named):
        return readings
    others = [column for column in others if column.title not in names.TEXT]
    unnamed = list(filter(_holds_lists, others))
    # Numbers such as 2,3 are lists only if nothing else is.
    worded = [
        c for c in unnamed if not all(re.fullmatch(r"[-\d. ]+(,\d+)?", x) for x in c.sample())
    ]
    if readings:
        return readings + indicators + [[c] for c in worded if c not in named + numbered]
    if indicators:
        # Two yes-or-no columns are as often features, beside a "topic".
        rivals = plural if len(indicators[0]) > 2 else maybe
        return [[column] for column in worded] + indicators + [[column] for column in rivals]
    return [[column] for column in worded + (plural or maybe) or unnamed]


def _holds_classes(column: Column) -> bool:
    """Whether a column has few values, and so may hold one tag a row."""
    is_few = 1 < len(set(cells := column.sample())) <= len(cells) / 2
    if not is_few or column.title in names.TEXT or (kind := kind_of(column)) == "date":
        return False
    # Under a header that does not name them as tags, numbers are measurements.
    return kind != "number" or bool(column.table.has("column 1") or column.table.export.item)


def _indicator_readings(free: list[Column]) -> list[_Reading]:
    """The yes-or-no columns: as one group, or as several if some may be features."""
    words = {column: column.answers() for column in free}
    members = set(filter(words.get, free))
    yeses = {column: frozenset(YES & (words[column] or set())) for column in free}
    # Beside them, an empty column is a tag that no row has, and a typing slip makes no feature.
    marks_only = all(words[column] == yeses[column] for column in members)
    for previous, column in [*pairwise(free), *pairwise(free[::-1])]:
        is_blank = words[column] == set() and marks_only and column.title not in names.TEXT
        if previous in members and column not in members and (is_blank or _has_a_slip(column)):
            members.add(column)
    binary = [column for column in free if column in members]
    if len(binary) < 2:
        return []
    prefixed = [c for c in binary if re.match(r"(?i)(tag|label|class|y)s?[\W_\d]", c.title)]
    if len(prefixed) > 1:
        return [prefixed]
    # One that is named or filled in unlike the others may be a feature.
    usual = Counter(yeses[column] for column in binary).most_common(1)[0][0]
    named_alike = [column for column in binary if column.title not in names.FLAG]
    filled_alike = [column for column in binary if usual and yeses[column] <= usual]
    for alike in (named_alike, filled_alike):
        if 1 < len(alike) < len(binary):
            return [alike, binary]
    runs = [list(run) for inside, run in groupby(free, members.__contains__) if inside]
    is_one = len(runs) == 1 or titles_of(free) == sorted(titles_of(free))
    return [binary] if is_one else [max(runs, key=len), binary]


def _has_a_slip(column: Column) -> bool:
    """Whether a column would be one of yes and no, but for a cell or two."""
    if all(column[at : at + 3].answers() is None for at in (0, 3, 6)):
        return False
    counts = Counter(map(answer_of, column.sample()))
    strays = sum(count for word, count in counts.items() if word not in YES | NO | MISSING)
    return strays <= max(counts.total() >= 10, counts.total() // 100) and bool(YES & {*counts})


def _holds_lists(column: Column) -> bool:
    """Whether some cells list several short names, which other cells use too."""
    lists: list[list[str]] = []
    separators: tuple[str, ...] = ()
    if column.is_list and not pa.types.is_floating(column.values.type.value_type):
        lists = [list(map(str, tags or [])) for tags in column.values[:500].to_pylist()]
    elif column.is_text and kind_of(column) != "date":
        cells = [cell for cell in column.sample(300) if len(cell) < 2000]
        if re.search(r"[^\d.\-]", joined := "".join(cells)) and not are_sentences(cells):
            separators = (spelling := Spelling.infer(cells)).separators
            is_prose = " " in separators and not re.fullmatch(r"[\d ]+", joined)
            # Digits between other marks are a month, a time or a fraction.
            is_value = {*separators} & {*"/:+-"} and not re.search(r"[^\W\d]", joined)
            lists = [] if is_prose or is_value else spelling.read_all(cells)
    tags = [tag for row in lists for tag in row]
    vocabulary, has_several = set(tags), any(row[1:] for row in lists)
    if ANGLED_URIS in separators or (has_several and URIS in separators):
        return True
    if not has_several or any(
        re.fullmatch(r"-?\d*\.\d+", tag) or is_date(tag) for tag in tags[:50]
    ):
        return False
    are_short = sum(len(tag.split()) for tag in vocabulary) <= 3 * len(vocabulary)
    # In "Paris, France" the parts recur too, but every cell has two, and they keep their order.
    placed = {pair for row in lists for pair in enumerate(row)}
    vary = len(set(map(len, lists))) > 1 or len(placed) > 1.2 * len(vocabulary)
    return are_short and len(vocabulary) <= 0.7 * len(tags) and vary


def _as_trained(free: list[Column], readings: list[_Reading], known: set[str]) -> _Reading:
    """Of the possible readings, the one that has the model's tags."""

    def n_known(columns: _Reading) -> int:
        if are_indicators(columns):
            return len(known & set(map(tag_key, tag_names(titles_of(columns)))))
        text = tag_key(" ".join(cell for column in columns for cell in column.sample(100)))
        return sum(tag in text for tag in sorted(known)[:1000])

    if are_indicators(by_name := [column for column in free if tag_key(column.title) in known]):
        readings = [*readings, by_name]
    if len(readings) == 1 and not are_indicators(readings[0]):
        return readings[0]
    return max(filter(n_known, readings), key=n_known, default=[])


def _ambiguity(flag: str, readings: list[_Reading]) -> InputError:
    def describe(columns: _Reading) -> str:
        if set(columns) > set(first):
            return f"those and {quoted(column for column in columns if column not in first)}"
        return quoted(columns) if len(columns) == 1 else f"the columns {quoted(columns)}"

    first = readings[0]
    example = ",".join(titles_of(first)) if len(first) <= 10 else "A,B,C"
    return InputError(
        f"{first[0].table.name}: the {flag} could be in "
        f"{' or in '.join(map(describe, readings[:5]))}. Choose with --{flag}, as in "
        f"--{flag} {example!r}, or rule a column out with --ignore."
    )
