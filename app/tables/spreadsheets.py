"""Keeping a spreadsheet from running people's text."""

import re

# A spreadsheet runs text that begins like this, unless it is only a signed number.
FORMULA = re.compile(r"^(?![+-]?[\d.]+$)(?=\s*[=+\-@]|[\t\r])")


def defused(text: str) -> str:
    """Return the text, with an apostrophe in front if a spreadsheet would run it as a formula."""
    return FORMULA.sub("'", text)
