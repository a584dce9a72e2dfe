"""Asking before something that cannot be undone."""

from flask import render_template


def confirmation(question: str, consequence: str, button: str, back: str, vow: str = "") -> str:
    """Draw a page that posts to its own address, once any `vow` is ticked."""
    return render_template(
        "admin/confirm.html",
        question=question,
        consequence=consequence,
        button=button,
        back=back,
        vow=vow,
    )
