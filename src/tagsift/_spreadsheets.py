"""Users' text stays text when a spreadsheet opens a CSV file that tagsift wrote."""

import re

# A text that already looks guarded is guarded again, so that `unguard` undoes `guard` exactly.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def guard(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
