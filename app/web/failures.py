"""What a request gets when it cannot be served: JSON for a script, a page for a person."""

from http import HTTPStatus

from flask import Flask, current_app, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.exc import DatabaseError, InternalError, OperationalError, TimeoutError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from ..store.engine import is_damage


def explain(app: Flask) -> None:
    """Register the app's handlers for HTTP errors and for database outages."""
    app.register_error_handler(HTTPException, _http_failure)
    for outage in (OperationalError, InternalError, TimeoutError, ConnectionError):
        app.register_error_handler(outage, _outage)
    app.register_error_handler(DatabaseError, _damage)


def failure(status: int, message: str) -> ResponseReturnValue:
    title = HTTPStatus(status).phrase
    if request.is_json:
        return {"error": HTTPStatus(status).name.lower(), "message": message}, status
    return render_template("failure.html", title=title, message=message), status


def _http_failure(error: HTTPException) -> ResponseReturnValue:
    if isinstance(error, RequestEntityTooLarge):
        return failure(413, f"At most {(request.max_content_length or 0) / 1e6:g} MB can be sent here.")
    return failure(error.code or 500, error.description or "")


def _outage(error: Exception) -> ResponseReturnValue:
    """Log that the database or Prolific is unavailable, and answer 503 so that browsers try again."""
    current_app.logger.error("A request was put off: %s", getattr(error, "orig", error))
    return failure(503, "The server cannot do this just now. Try again in a moment.")


def _damage(error: DatabaseError) -> ResponseReturnValue:
    if not is_damage(error):
        raise error
    return _outage(error)
