"""Objects such as ``{"bug": 0.9, "login": 0.4}``: each key with a score above 0 is a tag."""

from tagsift.data.options import ReadOptions
from tagsift.data.tables import names
from tagsift.data.tables.containers.json_text import parse_cell, spell_cell
from tagsift.data.tables.table import Column, Table, arrow_of, text_of


def adapt(table: Table, options: ReadOptions) -> None:
    stated = set(map(names.same, [*options.tags, *options.truth]))
    for column in table.select():
        is_named = column.title in names.ANY_TAGS or names.same(column.title) in stated
        if is_named and column.is_text and {cell[0] for cell in column.sample(20)} == {"{"}:
            _read(column)


def _read(column: Column) -> None:
    parsed = [parse_cell(cell or "{}") for cell in column.cells()]
    scores = [{text_of(k): v for k, v in one.items()} for one in parsed if isinstance(one, dict)]
    values = [value for own in scores for value in own.values()]
    if len(scores) < len(parsed) or not all(isinstance(value, int | float) for value in values):
        return
    tags, model = [[t for t in own if own[t] > 0] for own in scores], max(column.cells(), key=len)
    highest = max([value for value in values if value > 0], default=1)

    def write(line: int, new: list[str]) -> str:
        """An added tag gets the highest score, and a tag that scored 0 stays."""
        kept = {t: score for t, score in scores[line].items() if (t in new) == (score > 0)}
        return spell_cell(kept | {tag: highest for tag in new if tag not in kept}, model)

    # Where every row scores every tag, these are probabilities, and no choice of tags.
    if len(set(map(frozenset, tags))) > 1:
        column.table.recode(column.title, arrow_of(tags), write)
