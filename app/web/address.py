"""The address at which people reach this server."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import request


def at_public_address(app: WSGIApplication, public_url: str) -> WSGIApplication:
    """Treat every request as made to the public address, whether or not a proxy strips its path prefix."""
    public = urlsplit(public_url)

    def relocated(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
        if f"{path}/".startswith(f"{public.path}/"):
            path = path.removeprefix(public.path)
        environ.update({"wsgi.url_scheme": public.scheme, "HTTP_HOST": public.netloc})
        environ.update(SCRIPT_NAME=public.path, PATH_INFO=path or "/")
        return app(environ, start_response)

    return relocated


def address() -> str:
    """Return the server's root URL for this request, without a trailing slash."""
    return request.url_root.rstrip("/")
