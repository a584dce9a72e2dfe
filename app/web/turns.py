"""Keeping apart the people who take turns at one device in the lab.

The device holds a random cookie that names the present turn. A new turn begins whenever the start page is
shown, a run is started, or someone signs in. Every proof of a run is mixed with that cookie, so a new turn
voids the proofs of all earlier ones. Open pages watch the cookie too, and blank themselves (`turns.js`).
"""

import secrets
from datetime import timedelta
from hashlib import sha256

from flask import Request, Response, after_this_request, g, request, session

COOKIE = "lab-turn"
LIFE = timedelta(days=400)


def present_turn(request: Request = request) -> str:
    """Return the name of the device's turn, or "" on a device that has never started participants."""
    return str(g.get("turn") or request.cookies.get(COOKIE, ""))


def within_turn(token: str, request: Request = request) -> str:
    """Return the form of a browser's or a tab's token that holds only for the present turn."""
    turn = present_turn(request)
    return sha256(f"{turn} {token}".encode()).hexdigest()[:32] if turn else token


def begin_turn() -> None:
    """Begin a new turn on this device, which signs it out of the dashboard and out of every run."""
    g.turn = turn = secrets.token_hex(16)
    session.clear()
    session.modified = True  # outside the dashboard its cookie is not sent, and must be deleted all the same

    @after_this_request
    def set_cookie(response: Response) -> Response:
        path = f"{request.script_root}/"
        response.set_cookie(COOKIE, turn, LIFE, path=path, secure=request.is_secure, samesite="Lax")
        return response
