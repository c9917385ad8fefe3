"""Which attributes of an ARFF file are labels: Mulan says in an XML file, MEKA in the relation."""

import re
from itertools import product
from pathlib import PurePath
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from defusedxml import ElementTree

from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.formats.arff_header import Header
from tagsift.data.formats.files import InputFile, label_file
from tagsift.data.messages import quoted
from tagsift.data.options import Count, ReadOptions


class Labels(NamedTuple):
    """The label attributes, and the XML (if any) that a copy needs beside it to be read alike."""

    columns: list[int]
    note: str
    xml: bytes | None = None
    file: InputFile | None = None


def find_labels(file: InputFile, header: Header, options: ReadOptions, binary: set[int]) -> Labels:
    """The user's word wins, then an XML named after the file, then MEKA's count."""
    names = [attribute.name for attribute in header.attributes]
    if options.tags:
        return _named(list(options.tags), names, "--tags", str(file))
    if (given := label_file(options)) is not None:
        if given.name.suffix.lower() == ".xml" or given.content.lstrip().startswith(b"<"):
            return _from_xml(given, names, str(file))
        return _named(given.names(), names, str(given), str(file))._replace(file=given)

    declared = _meka_count(header.relation)
    if (count := options.label_count) is not None:
        if declared is not None and count == (declared.size, None):
            count = declared
        columns = _counted_columns(count, len(names), binary, str(file))
        return _named([names[column] for column in columns], names, "--labels", str(file))

    neighbours = file.xml_neighbours()
    namesakes = [xml for xml in neighbours if _is_named_after(xml.name, file.name)]
    if namesakes:
        closest = max(namesakes, key=lambda xml: len(xml.name.stem))
        if declared is None or _fits(closest, names):
            return _from_xml(closest, names, str(file))
    if declared is not None:
        columns = _counted_columns(declared, len(names), binary, str(file))
        note = f"Labels: the {declared.end} {declared.size} attributes, by -C in the relation name."
        return Labels(columns, note + " Change with --labels.")

    fitting = [_from_xml(xml, names, str(file)) for xml in neighbours if _fits(xml, names)]
    if len({tuple(labels.columns) for labels in fitting}) > 1:
        files = " and ".join(str(labels.file) for labels in fitting)
        raise InputError(f"{file}: {files} name different labels. Choose one with --labels.")
    if fitting:
        return fitting[0]
    if options.trained is not None:
        known = set(options.trained.label_names)
        columns = [column for column, name in enumerate(names) if name in known]
        return Labels(columns, f"Labels: {len(columns)} attributes with the model's tag names.")
    raise InputError(
        f"{file} does not say which attributes are labels. Put its Mulan XML beside it, or give "
        "--labels FILE.xml, --labels first:N or --labels last:N."
    )


def _meka_count(relation: str) -> Count | None:
    """MEKA's options follow the first colon. It takes -c only where there is no -C."""
    for options, flag in product([relation.partition(":")[2], relation], "Cc"):
        if match := re.search(rf"(?<![^\s:'\"])-{flag}\s+([+-]?)([0-9]{{1,9}})", options):
            return Count(int(match[2]), "last" if match[1] == "-" else "first")
    return None


def _counted_columns(count: Count, n_columns: int, binary: set[int], where: str) -> list[int]:
    """The label columns. MEKA counts from the start and Mulan from the end, so look at both."""
    if not 0 < count.size < n_columns:
        raise InputError(
            f"{where} has {n_columns:,} columns, so {count.size:,} cannot be the labels. "
            "Give their number with --labels."
        )
    ends = {"first": range(count.size), "last": range(n_columns - count.size, n_columns)}
    if count.end is not None:
        return list(ends[count.end])
    possible = [columns for columns in ends.values() if binary.issuperset(columns)]
    if len(possible) == 1:
        return list(possible[0])
    which = "both the first and the last" if possible else "neither the first nor the last"
    raise InputError(
        f"{where}: {which} {count.size} columns have two values each, as labels do. "
        f"Say which with --labels first:{count.size} or --labels last:{count.size}."
    )


def _is_named_after(xml: PurePath, arff: PurePath) -> bool:
    """``scene.xml`` serves ``scene.arff`` and ``scene-train.arff``, but not ``scene2.arff``."""
    return re.match(re.escape(xml.stem) + r"($|[-_. ])", arff.stem, re.IGNORECASE) is not None


def _fits(xml: InputFile, names: list[str]) -> bool:
    try:
        return set(_read_xml(xml)) <= set(names)
    except InputError:
        return False


def _from_xml(xml: InputFile, names: list[str], where: str) -> Labels:
    return _named(_read_xml(xml), names, str(xml), where)._replace(xml=xml.content, file=xml)


def _named(labels: list[str], names: list[str], origin: str, where: str) -> Labels:
    position = {name: index for index, name in enumerate(names)}
    # Mulan's own converters leave ARFF's backslash before an apostrophe in some XML files.
    labels = [name if name in position else name.replace("\\'", "'") for name in labels]
    if unknown := [name for name in labels if name not in position]:
        raise InputError(
            f"{where} has no attribute {quoted(unknown)}, which {origin} names as a label. "
            "Give the right labels with --labels."
        )
    if not labels:
        raise InputError(f"{origin} names no label. Give the right file with --labels.")
    columns = sorted({position[name] for name in labels})
    elements = "".join(f"<label name={quoteattr(names[column])}></label>\n" for column in columns)
    xml = (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{elements}</labels>\n'
    )
    note = f"Labels: {len(columns):,} attributes, by {origin}. Change with --labels."
    return Labels(columns, note, xml.encode())


def _read_xml(xml: InputFile) -> list[str]:
    """The names of a Mulan XML file. A hierarchy is read as a flat list."""
    try:
        level = [ElementTree.fromstring(xml.content.lstrip())]
    except ElementTree.ParseError as error:
        raise InputError(f"{xml} is not well-formed XML ({error}). Correct it.") from error
    except (ValueError, LookupError) as error:
        raise InputError(
            f"{xml} declares entities or an unknown encoding. Save it as plain UTF-8 XML."
        ) from error
    names, depth = [], 0
    while level:
        limits.check_nesting(depth := depth + 1, str(xml))
        names += [e.get("name", "") for e in level if e.tag.rpartition("}")[2] == "label"]
        level = [child for element in level for child in element]
    if not names:
        raise InputError(f"{xml} has no <label> element. Give Mulan's XML file with --labels.")
    return names
