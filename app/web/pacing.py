"""Reading large requests a little at a time, so that a fast sender never holds up a worker's participants."""

import io
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO, Any
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from flask import Request
from werkzeug.wsgi import ClosingIterator

STEP_BYTES = 64_000
PAUSE_S = 0.001


class RequestInMemory(Request):
    """A request that keeps its uploaded files in memory, as they are read whole anyway.

    Flushing or closing a large temporary file would stall the worker.
    """

    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return io.BytesIO()


class _PacedBody(io.RawIOBase):
    def __init__(self, body: InputStream) -> None:
        self._body = body

    def readinto(self, buffer: Any) -> int:
        time.sleep(PAUSE_S)
        part = self._body.read(min(len(buffer), STEP_BYTES))
        buffer[: len(part)] = part
        return len(part)

    def discard(self) -> None:
        """Read and drop the rest of a refused request, which gunicorn would read without a pause."""
        with suppress(OSError):
            while self.read(STEP_BYTES):
                pass


def paced(app: WSGIApplication) -> WSGIApplication:
    """Wrap a WSGI app so that large request bodies are read in small steps with pauses."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        length = environ.get("CONTENT_LENGTH") or "0"
        is_large = len(length) > len(str(STEP_BYTES)) or "HTTP_TRANSFER_ENCODING" in environ
        if not (is_large and environ.get("wsgi.input_terminated")):
            return app(environ, start_response)
        environ["wsgi.input"] = body = _PacedBody(environ["wsgi.input"])
        return ClosingIterator(app(environ, start_response), body.discard)

    return serve
