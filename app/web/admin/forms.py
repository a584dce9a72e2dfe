"""Reading a posted form, and asking for confirmation before something that cannot be undone."""

import re
from collections import Counter
from io import BytesIO
from pathlib import PureWindowsPath
from typing import cast
from unicodedata import normalize

from flask import render_template, request

from ...errors import PolyarmError


def whole_number(name: str, least: int, most: int, label: str = "") -> int:
    number = request.form.get(name, type=int)
    if number is None or not least <= number <= most:
        raise PolyarmError(f"For {label or name}, give a whole number from {least} to {most:,}.")
    return number


def decimal(typed: str, label: str) -> float:
    plain = re.sub(r",(?!\d{3}$)|(?<=^0),", ".", typed.strip().replace("−", "-"))  # 1,000 could be either
    if not re.fullmatch(r"[-+]?([0-9]{1,12}\.?|[0-9]{0,12}\.[0-9]{1,17})", plain):
        raise PolyarmError(f"For {label}, give a number such as 0.2.")
    return float(plain)


def amount(name: str, label: str = "the amount") -> int:
    """Return the amount of money in a field of the posted form, in pennies."""
    if not (written := re.fullmatch(r"[£$]?([0-9]{1,6})(?:[.,]([0-9]{1,2}))?", text(name))):
        raise PolyarmError(f"Give {label} with at most two decimals, such as 1.50.")
    return int(written[1]) * 100 + int((written[2] or "").ljust(2, "0"))


def text(name: str) -> str:
    return request.form.get(name, "").replace("\0", "").strip()


def texts(name: str) -> list[str]:
    return [plain for value in request.form.getlist(name) if (plain := value.replace("\0", "").strip())]


def uploads(field: str = "file") -> dict[str, bytes]:
    """Return the content of each file that was posted in a field, by file name."""
    files = list(filter(None, request.files.getlist(field)))
    names = [
        normalize("NFC", PureWindowsPath(str(file.filename).replace("\0", "")).name)[-100:] for file in files
    ]
    for name, times in Counter(names).items():
        if times > 1:
            raise PolyarmError(f"Two of the files are named {name}; rename one.")
    return {name: cast(BytesIO, file.stream).getvalue() for name, file in zip(names, files, strict=True)}


def uploaded(what: str) -> tuple[str, bytes]:
    """Return the name and content of one posted file, or raise an error that asks for `what`."""
    if not (files := uploads()):
        raise PolyarmError(f"Choose {what}.")
    return files.popitem()


def confirmation(question: str, consequence: str, button: str, back: str, vow: str = "") -> str:
    """Render a confirmation page that posts to its own address. Any `vow` must be ticked first."""
    return render_template(
        "admin/confirm.html",
        question=question,
        consequence=consequence,
        button=button,
        back=back,
        vow=vow,
    )
