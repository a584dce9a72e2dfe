"""Thin views: each parses a request, calls one function of `study`, and renders."""

import gc
import mimetypes
import secrets
import signal
from contextlib import suppress
from importlib.resources import files

from flask import Flask, Response, redirect, url_for
from flask.json.provider import DefaultJSONProvider
from flask.typing import ResponseReturnValue
from flask_wtf import CSRFProtect
from jinja2 import StrictUndefined
from pydantic_core import to_json
from sqlalchemy.orm import configure_mappers

from ..config import Config
from ..errors import PolyarmError
from ..logs import scrub_logs
from ..store.accounts import SentForm
from ..store.base import db
from ..store.engine import attach_database
from ..tasks import task_kinds
from . import admin, failures, participant, security
from .address import at_public_address
from .pacing import RequestInMemory, paced
from .participant import station
from .participant.trial_lane import with_trial_lane

MAX_REQUEST_BYTES = 2_000_000
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".html": "text/html"}
"""On Windows, Python takes these from the registry, where any program may have changed them."""


class QuickJson(DefaultJSONProvider):
    def response(self, value: object) -> Response:
        return Response(to_json(value), mimetype=self.mimetype)


def create_app(config: Config | None = None, served_at: str = "") -> Flask:
    """Create the Flask app, with its database, dashboard and participant pages.

    `served_at` is where this machine itself reaches the server, if that is not the public address.
    """
    config = config or Config.from_environment()
    scrub_logs()
    for suffix, media_type in MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app = Flask(
        __name__,
        template_folder=str(files("polyarm.templates")),
        static_folder=str(files("polyarm.static")),
        static_url_path="/static",
    )
    app.config.update(
        SERVED_AT=served_at,
        SECRET_KEY=config.secret_key(),
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
        MAX_FORM_MEMORY_SIZE=MAX_REQUEST_BYTES,
    )
    app.request_class, app.json = RequestInMemory, QuickJson(app)
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    attach_database(app, config)
    security.protect(app)
    failures.explain(app)
    admin.register(app)
    app.register_blueprint(participant.blueprint)
    # A participant's requests carry the tab's own token, which no other site can know.
    app.register_blueprint(station.blueprint)
    forgery = CSRFProtect(app)
    forgery.exempt(participant.blueprint)
    forgery.exempt(station.blueprint)  # which needs the PIN
    app.add_url_rule("/", view_func=home)
    app.add_url_rule("/healthz", view_func=health)
    app.wsgi_app = paced(with_trial_lane(app))  # type: ignore[method-assign, assignment]
    if config.public_url:
        app.wsgi_app = at_public_address(app.wsgi_app, config.public_url)  # type: ignore[method-assign, assignment]
    return app


def create_served_app(served_at: str) -> Flask:
    """Create the app for a process that only serves, and warm its caches.

    The objects that exist by then are frozen, so that the garbage collector never searches them.
    """
    app = create_app(served_at=served_at)
    # Else the first of a crowd would wait for these, and the rest for them.
    configure_mappers()
    for name in app.jinja_env.list_templates(filter_func=lambda name: name.startswith("participant/")):
        app.jinja_env.get_template(name)
    with suppress(PolyarmError):  # the pages that need a faulty plugin say what is wrong with it
        task_kinds()
    gc.freeze()
    gc.set_threshold(20_000)
    return app


def create_worker_app(served_at: str) -> Flask:
    """Create the app for a gunicorn worker, which ignores Ctrl+C.

    The master tells its workers to stop, and a second signal would end them noisily.
    """
    signal.signal(signal.SIGINT, lambda *_: None)
    return create_served_app(served_at)


def home() -> ResponseReturnValue:
    return redirect(url_for("admin.studies"))


def health() -> ResponseReturnValue:
    """Report that the server is healthy, after committing a test write.

    A query would not do, as a database that is full or read-only still answers one.
    """
    db.session.add(probe := SentForm(digest=secrets.token_hex(16)))
    db.session.flush()
    db.session.delete(probe)
    db.session.commit()
    return {"status": "ok"}
