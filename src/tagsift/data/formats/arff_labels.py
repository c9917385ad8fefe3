"""Which attributes of an ARFF file are labels: Mulan says in an XML file, MEKA in the relation."""

import re
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from defusedxml import ElementTree

from tagsift._arrays import Matrix
from tagsift._errors import InputError
from tagsift.data import limits
from tagsift.data.formats.arff_syntax import Arff
from tagsift.data.formats.files import InputFile, label_file, listed_names
from tagsift.data.formats.numbers import stored_values
from tagsift.data.messages import quoted
from tagsift.data.options import Count, ReadOptions


class Labels(NamedTuple):
    """The label attributes, and the XML (if any) that a copy needs beside it to be read alike."""

    columns: list[int]
    note: str
    xml: bytes = b""
    path: Path | None = None


def find_labels(file: InputFile, arff: Arff, cells: Matrix, options: ReadOptions) -> Labels:
    """The user's word wins, then an XML named after the file, then MEKA's count."""
    where, declared = str(file), _meka_count(arff.relation)
    if options.tags:
        return _named(list(options.tags), "--tags", arff, where)
    given = label_file(options)
    if given and (given.name.suffix.lower() == ".xml" or given.content.lstrip().startswith(b"<")):
        return _from_xml(given, arff, where)
    if names := listed_names(options):
        return _named(names, str(given or "--labels"), arff, where)._replace(
            path=options.label_path
        )
    if count := options.label_count:
        count = declared if declared and count == (declared.size, None) else count
        return _named(_counted(count, arff, cells, where), "--labels", arff, where)

    neighbours, fitting = file.xml_neighbours(), {}
    for xml in neighbours:
        with suppress(InputError):
            fitting[xml] = _from_xml(xml, arff, where)
    # scene.xml serves scene.arff and scene-train.arff, but not scene2.arff.
    for xml in sorted(neighbours, key=lambda xml: -len(xml.name.stem)):
        is_namesake = re.match(re.escape(xml.name.stem) + r"($|[-_. ])", file.name.stem, re.I)
        if is_namesake and (xml in fitting or not declared):
            return _from_xml(xml, arff, where)
    if declared:
        columns = [arff.columns[name] for name in _counted(declared, arff, cells, where)]
        note = f"Labels: the {declared.end} {declared.size} attributes, by -C in the relation name."
        return Labels(columns, note + " Change with --labels.")
    if len({tuple(labels.columns) for labels in fitting.values()}) > 1:
        files = " and ".join(map(str, fitting))
        raise InputError(f"{file}: {files} name different labels. Choose one with --labels.")
    if fitting:
        return next(iter(fitting.values()))
    if options.trained is not None:
        columns = sorted(arff.columns[n] for n in options.trained.label_names if n in arff.columns)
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


def _counted(count: Count, arff: Arff, cells: Matrix, where: str) -> list[str]:
    """The labels' names. MEKA counts from the start and Mulan from the end, so look at both."""

    def is_binary(end: slice) -> bool:
        values = stored_values(cells[:, end])
        is_graded = (abs(values) > 0) & (abs(values) != 1)
        return all(a.no_and_yes for a in arff.attributes[end]) and not is_graded.any()

    if not 0 < count.size < len(arff.columns):
        raise InputError(
            f"{where} has {len(arff.columns):,} columns, so {count.size:,} cannot be the labels. "
            "Give their number with --labels."
        )
    ends = {"first": slice(count.size), "last": slice(-count.size, None)}
    possible = [ends[count.end]] if count.end else list(filter(is_binary, ends.values()))
    if len(possible) == 1:
        return list(arff.columns)[possible[0]]
    which = "both the first and the last" if possible else "neither the first nor the last"
    raise InputError(
        f"{where}: {which} {count.size} columns have two values each, as labels do. "
        f"Say which with --labels first:{count.size} or --labels last:{count.size}."
    )


def _named(names: list[str], origin: str, arff: Arff, where: str) -> Labels:
    # Mulan's own converters leave ARFF's backslash before an apostrophe in some XML files.
    names = [name if name in arff.columns else name.replace("\\'", "'") for name in names]
    if unknown := [name for name in names if name not in arff.columns]:
        raise InputError(
            f"{where} has no attribute {quoted(unknown)}, which {origin} names as a label. "
            "Give the right labels with --labels."
        )
    names = sorted(set(names), key=arff.columns.__getitem__)
    elements = "".join(f"<label name={quoteattr(name)}></label>\n" for name in names)
    xml = (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<labels xmlns="http://mulan.sourceforge.net/labels">\n{elements}</labels>\n'
    )
    note = f"Labels: {len(names):,} attributes, by {origin}. Change with --labels."
    return Labels([arff.columns[name] for name in names], note, xml.encode())


def _from_xml(xml: InputFile, arff: Arff, where: str) -> Labels:
    """A hierarchy is read as a flat list."""
    try:
        level = [ElementTree.fromstring(xml.content.lstrip())]
    except ElementTree.ParseError as error:
        raise InputError(f"{xml} is not well-formed XML ({error}). Correct it.") from error
    except (ValueError, LookupError) as error:
        fault = "declares entities or an unknown encoding"
        raise InputError(f"{xml} {fault}. Save it as plain UTF-8 XML.") from error
    names, depth = [], 0
    while level:
        limits.check_nesting(depth := depth + 1, str(xml))
        names += [e.get("name", "") for e in level if e.tag.rpartition("}")[2] == "label"]
        level = [child for element in level for child in element]
    if not names:
        raise InputError(f"{xml} has no <label> element. Give Mulan's XML file with --labels.")
    return _named(names, str(xml), arff, where)._replace(xml=xml.content, path=xml.path)
