"""Answering a trial before Flask routes the request, since its routing and hooks take as long as the trial.

Whatever fails is handed on to Flask, so that it is explained like the failure of any other request.
"""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request
from pydantic_core import to_json

from ...study.taking_part.trials import Choice, answer_trial
from ..security import HEADERS
from .bodies import body, tab

PATH = re.compile(r"/runs/(\d{1,9})/trial", re.ASCII)
FAILURE = "polyarm.failure"
REPLY_HEADERS = [("Content-Type", "application/json"), *HEADERS.items()]


def with_trial_lane(app: Flask) -> WSGIApplication:
    """Return the app's WSGI function, with trials answered in front of it."""
    through_flask = app.wsgi_app

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = PATH.fullmatch(environ.get("PATH_INFO", ""))
        if not (path and environ["REQUEST_METHOD"] == "POST"):
            return through_flask(environ, start_response)
        request = Request(environ, populate_request=False)
        try:
            with app.app_context():
                reply = to_json(answer_trial(int(path[1]), tab(request), body(Choice, request)))
        except Exception as error:
            return through_flask(environ | {FAILURE: error}, start_response)
        start_response("200 OK", [("Content-Length", str(len(reply))), *REPLY_HEADERS])
        return [reply]

    return serve
