"""Reading a posted form."""

from pathlib import PureWindowsPath

from flask import request

from ...errors import PolyarmError


def whole_number(name: str, least: int, most: int) -> int:
    number = request.form.get(name, type=int)
    if number is None or not least <= number <= most:
        raise PolyarmError(f"For {name}, give a whole number from {least} to {most:,}.")
    return number


def text(name: str) -> str:
    return request.form.get(name, "").replace("\0", "").strip()


def uploaded(what: str) -> tuple[str, bytes]:
    """The name and the content of the form's file."""
    if not (upload := request.files.get("file")):
        raise PolyarmError(f"Choose {what}.")
    return PureWindowsPath(str(upload.filename).replace("\0", "")).name[-100:], upload.read()
