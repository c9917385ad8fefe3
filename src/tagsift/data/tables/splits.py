"""A column that says which rows are for training and which for testing."""

import re

import numpy as np

from tagsift._arrays import Array
from tagsift._errors import InputError
from tagsift.data.messages import shown
from tagsift.data.tables import names
from tagsift.data.tables.answers import NO, YES, answer_of
from tagsift.data.tables.table import Column, Table, distinct, is_text, sample

_PARTS = re.compile(
    r"(?:(?P<train>train(?:ing)?)|(?P<test>test(?:ing)?|hold_?out|held_?out)"
    r"|(?P<validation>val(?:id|idation|idate)?|dev(?:elopment)?|eval(?:uation)?))(?:_?set)?"
)
_SPLIT = re.compile(r"(?:\w+_)?(?:split|subset|partition|fold)|set")
_FLAG = re.compile(rf"(?:is|in)_(?:{_PARTS.pattern})")


def holds_a_split(column: Column, title: str) -> bool:
    if names.says(_FLAG, title) and title.lower() != "is_valid":
        return True
    if not is_text(column):
        return False
    parts = set(map(_part, sample(column, 200).unique()[:10].to_pylist()))
    is_clear = ("train" in parts and len(parts) > 1) or names.says(_SPLIT, title)
    return bool(parts) and None not in parts and is_clear


def read_split(table: Table, title: str) -> Array:
    """Which rows are held out: those for testing, or failing that, those for validation."""
    words, codes = distinct(table.columns[title])
    parts = list(map(_part, words))
    named = _part(re.sub("^(is|in)_", "", names.plain(title)))
    if named and set(map(answer_of, words)) <= YES | NO:
        other = "test" if named == "train" else "train"
        parts = [named if answer_of(word) in YES else other for word in words]
    if None in parts:
        word = words[parts.index(None)]
        raise InputError(
            f"{table.locate_text(word, title)}: {shown(word)} is not train, validation or test. "
            "Write one of those in every row, or name another column with --split."
        )
    held_out = "test" if "test" in parts or "validation" not in parts else "validation"
    is_test = np.array([part == held_out for part in parts])[codes]
    rest = "training and validation" if {"validation", "test"} <= set(parts) else "training"
    table.notes.append(
        f"Split: {title!r} holds out {is_test.sum():,} {held_out} rows, and leaves "
        f"{(~is_test).sum():,} {rest} rows to learn from (--split)."
    )
    return is_test


def _part(word: str) -> str | None:
    match = _PARTS.fullmatch(names.plain(word[:30]))
    return match.lastgroup if match else None
