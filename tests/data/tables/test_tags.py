"""However tags are spelt, they are the same tags."""

import json

import numpy as np
import pytest

from tagsift._errors import InputError
from tests.data.tables.saving import load_columns, tag_sets

LISTS = [["b", "a"], ["a"], [], ["c", "a", "c"], ["b"], ["c"], ["b", "c"], ["a", "b", "c"]]
SPELLINGS = {
    **{repr(mark): mark.join for mark in [", ", ",", ";", "; ", "|", " | ", "#", "\n", " ", "/"]},
    **{repr(mark): mark.join for mark in [";#", "::", "^", " & ", " - ", " and ", "\u060c "]},
    "full-width commas": "\uff0c".join,
    "trailing separator": lambda tags: "".join(f"{tag};" for tag in tags),
    "list": repr,
    "json": json.dumps,
    "tuple": lambda tags: repr(tuple(tags)),
    "set": lambda tags: repr(set(tags)),
    "frozenset": lambda tags: repr(frozenset(tags)),
    "numpy str": lambda tags: str(np.array(tags, str)),
    "numpy repr": lambda tags: repr(np.array(tags, object)),
    "numpy items": lambda tags: repr(list(np.array(tags, str))),
    "postgres": lambda tags: "{" + ",".join(tags) + "}",
    "sql": lambda tags: f"ARRAY{tags!r}",
    "r": lambda tags: f"c({json.dumps(tags)[1:-1]})" if tags else "character(0)",
    "bare brackets": lambda tags: f"[{', '.join(tags)}]",
    "quotes alone": lambda tags: repr(tags)[1:-1],
    "angles": lambda tags: "".join(f"<{tag}>" for tag in tags),
    "choices": lambda tags: json.dumps({"choices": tags}) if tags[1:] else "".join(tags),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings(tmp_path, spell):
    data = load_columns(tmp_path, tags=list(map(spell, LISTS)))
    assert data.label_names == ["a", "b", "c"]
    assert tag_sets(data) == list(map(set, LISTS))


@pytest.mark.parametrize(
    "cells",
    [
        {"a, b": "a/b", "b;a": "a/b", "a|b": "a/b", "a#b": "a/b", "['a', 'b']": "a/b"},
        {"Food, drink; Sport": "Food, drink/Sport", "Sport": "Sport"},
        {'"Food, drink",Sport': "Food, drink/Sport", "Sport,News": "Sport/News"},
        {"Food (hot, cold), Sport": "Food (hot, cold)/Sport", "sad :(, ok :)": "sad :(/ok :)"},
        {"a, b": "a/b", "a, wink ;)": "a/wink ;)", "b": "b"},
        {"red, big; blue, wee": "red, big/blue, wee", "red, wee; blue, big": "red, wee/blue, big"},
        {'{"a b",c}': "a b/c", r'{"say \"hi\""}': 'say "hi"', "{a|b}": "a|b"},
        {"[\"it's\", '\\xe9']": "it's/é", '["\\ud83d\\ude00", null]': "😀"},
        {"C##F##Java": "C#/F#/Java", "C#": "C#"},
        {"#sun #sea": "#sun/#sea", "#sand": "#sand"},
        {"[WIP], bug": "[WIP]/bug", "[WIP]": "[WIP]", "(none)": "(none)", "bug": "bug"},
        {"machine learning": "machine learning", "deep learning": "deep learning"},
        {"#a;#b": "#a/#b", "#b;#c": "#b/#c"},
        {"Health and safety": "Health and safety", "R & D": "R & D", "Health": "Health"},
        {"a, b\u200b": "a/b", "b": "b"},
        {"[1 2]": "1/2", "[np.int64(2), np.int64(10)]": "2/10"},
        {"'=a, b": "=a/b", "'90s": "'90s"},
    ],
    ids=lambda cells: next(iter(cells)),
)
def test_what_separates_and_what_belongs_to_a_tag(tmp_path, cells):
    data = load_columns(tmp_path, tags=list(cells))
    assert tag_sets(data) == [set(tags.split("/")) for tags in cells.values()]


@pytest.mark.parametrize("spell", [", ".join, ";".join, "#".join, repr])
def test_tags_are_kept_as_typed(tmp_path, spell):
    odd = ["NA", "null", "250.00", "007", "C#", "música", "nan", "</script>", "=1+1", "-", "@home"]
    lists = [[tag] for tag in odd] + [odd]
    assert tag_sets(load_columns(tmp_path, tags=list(map(spell, lists)))) == list(map(set, lists))


def test_case_spacing_and_accent_form_make_one_tag_with_a_note(tmp_path):
    data = load_columns(tmp_path, tags=["Sport", " sport", "Sport, cafe\u0301", "caf\xe9"])
    assert tag_sets(data) == [{"Sport"}, {"Sport"}, {"Sport", "café"}, {"café"}]
    assert "'Sport', 'sport' are read as one tag, 'Sport'." in data.notes


@pytest.mark.parametrize("prefix", ["", "tag_"])
@pytest.mark.parametrize(
    ("yes", "no"),
    [(1, 0), ("1.0e+00", 0.0), (1, -1), ("Yes", "no"), ("TRUE", "FALSE"), ("t", "f"), ("x", "")],
)
def test_one_column_a_tag(tmp_path, yes, no, prefix):
    columns = {prefix + tag: [yes if tag in tags else no for tags in LISTS] for tag in "cab"}
    data = load_columns(tmp_path, **columns, tags=None)
    assert data.label_names == ["a", "b", "c"]
    assert tag_sets(data) == list(map(set, LISTS))
    assert list(data.records) == ["text"]


def test_one_tag_in_each_of_several_columns(tmp_path):
    data = load_columns(tmp_path, tag1=["a", "b", ""], tag2=["c", "", ""], tags=None)
    assert tag_sets(data) == [{"a", "c"}, {"b"}, set()]


@pytest.mark.parametrize("slip", ["maybe", "2", "NA"])
def test_a_slip_does_not_turn_a_tag_into_a_feature(tmp_path, slip):
    with pytest.raises(InputError, match=f"line 13, column 'c': '{slip}' is neither yes nor no"):
        load_columns(tmp_path, a=[0, 1] * 6, b=[1, 0] * 6, c=[0, *[1] * 10, slip], tags=None)


@pytest.mark.parametrize(
    "cell", ["['a', 'b", '[[0, 4, "PER"]]', '[{"name": "a"}]', '{"a": 1}', "[{}]"]
)
def test_what_is_not_a_flat_list_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=r"line 3, column 'tags'.*not a flat list"):
        load_columns(tmp_path, tags=["['a']", cell])


def test_truth_outside_the_candidates_is_read(tmp_path):
    data = load_columns(tmp_path, tags=["a, b", "b"], truth=["A", "c"])
    assert tag_sets(data, data.truth) == [{"a"}, {"c"}]
