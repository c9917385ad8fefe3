"""One adapter for each program whose files have rules of their own.

An adapter says in `Table.export` which columns are what, and which lines are about one row. It
leaves any other table as it is. Files that are no regular table are found while opening.
"""

from tagsift.data.options import ReadOptions
from tagsift.data.tables.exports import (
    annif,
    argilla,
    coco,
    doccano,
    hugging_face,
    label_studio,
    mechanical_turk,
    named_objects,
    prodigy,
    scored_tags,
    spark,
)
from tagsift.data.tables.table import Table

# These read a JSON document that is no table.
OF_JSON = [label_studio.read, coco.read]
_PROGRAMS = [annif, argilla, coco, doccano, hugging_face, label_studio, mechanical_turk]
_PROGRAMS += [prodigy, spark]


def adapt(table: Table, options: ReadOptions) -> Table:
    for adapter in [*_PROGRAMS, named_objects, scored_tags]:
        adapter.adapt(table, options)
    return table
