"""Sending a study's export and other files to the experimenter's browser."""

import io
from collections.abc import Iterable, Iterator, Mapping
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from flask import Response, g, render_template, request, send_file, stream_with_context
from flask.typing import ResponseReturnValue

from ...store.base import now
from ...study.export import export_files
from ...study.export.bids import bids_files
from ...study.export.joined import joined_files
from ...study.managing.series import sessions_of
from .blueprints import study_pages


def download(name: str, content: bytes) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def download_zip(name: str, files: Mapping[str, Iterable[bytes]]) -> Response:
    response = Response(stream_with_context(_zipped(files)), mimetype="application/zip")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


class _Outbox(io.RawIOBase):
    """A stream that cannot seek, so that each part of a zip can be sent as soon as it is written."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, part: bytes) -> int:  # type: ignore[override]
        self.parts.append(bytes(part))
        return len(part)

    def take(self) -> bytes:
        taken, self.parts = self.parts, []
        return b"".join(taken)


def _zipped(files: Mapping[str, Iterable[bytes]]) -> Iterator[bytes]:
    outbox = _Outbox()
    with ZipFile(outbox, "w") as archive:
        for name, chunks in files.items():
            entry = ZipInfo(name, now().timetuple()[:6])
            entry.compress_type = ZIP_DEFLATED
            entry._compresslevel = 1  # type: ignore[attr-defined]  # the quickest, as people wait for it
            with archive.open(entry, "w", force_zip64=True) as file:
                for chunk in chunks:
                    file.write(chunk)
                    yield outbox.take()
    yield outbox.take()


@study_pages.get("/data")
def data() -> ResponseReturnValue:
    return render_template("admin/data.html", sessions=sessions_of(g.study))


@study_pages.get("/export.zip")
def export() -> ResponseReturnValue:
    if "bids" in request.args:
        return download_zip(f"{g.study.name}-{g.place['mode']}-bids.zip", bids_files(g.study, g.rehearsal))
    for_publication = "publication" in request.args
    ending = f"{g.place['mode']}{'-for-publication' if for_publication else ''}.zip"
    if "sessions" in request.args:
        name = f"{sessions_of(g.study)[0].name}-all-sessions-{ending}"
        return download_zip(name, joined_files(g.study, g.rehearsal, for_publication))
    return download_zip(f"{g.study.name}-{ending}", export_files(g.study, g.rehearsal, for_publication))
