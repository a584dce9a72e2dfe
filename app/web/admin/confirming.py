"""Asking before something that cannot be undone."""

from flask import render_template


def confirmation(question: str, consequence: str, button: str, back: str, retype: str = "") -> str:
    """A page that posts to its own address. With `retype`, its field `retyped` asks for that text."""
    return render_template(
        "admin/confirm.html",
        question=question,
        consequence=consequence,
        button=button,
        back=back,
        retype=retype,
    )
