"""Asserting that something is not said, in a way that a rewording cannot satisfy."""

import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]


def wording(phrase):
    """Return the phrase, after checking that the product can still say it."""
    assert phrase in _source(), f'The product no longer says "{phrase}"; give this test its new wording.'
    return phrase


@cache
def _source():
    files = (path for folder in ("app", "templates") for path in (ROOT / folder).rglob("*"))
    text = " ".join(path.read_text("utf-8") for path in files if path.suffix in (".py", ".html", ".toml"))
    without_prose = re.sub(r'(?ms)^ *""".*?"""$|(?:^|  )# [^\n]*', "", text)
    return " ".join(re.sub(r'"\s*\n\s*f?"', "", without_prose).split())
