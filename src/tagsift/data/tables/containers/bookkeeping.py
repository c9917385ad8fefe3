"""The columns that a labelling tool adds to a flat export for its own use."""

from tagsift.data.tables.table import Table

DOCCANO_LABELS = ("label", "labels", "cats")
# The columns by which a tool's flat export is known, and those that it adds to the user's own.
_BOOKKEEPING = [
    *[({"id", "text", label}, {"Comments"}) for label in DOCCANO_LABELS],
    ({"id", "text", "annotation_approver"}, {"annotation_approver", "user"}),
    (
        {"annotation_id", "annotator"},
        {"annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement"},
    ),
]


def mark_bookkeeping(table: Table) -> Table:
    for signature, added in _BOOKKEEPING:
        if signature <= table.columns.keys():
            table.bookkeeping += [name for name in table.columns if name in added]
    return table
