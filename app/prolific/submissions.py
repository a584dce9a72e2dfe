"""What Prolific says of a submission, whether in its demographic export or through its API."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from ..errors import PolyarmError
from .links import read_id

STATUSES = (
    *("RESERVED", "ACTIVE", "TIMED-OUT", "AWAITING REVIEW", "SCREENED OUT"),
    *("REJECTED", "RETURNED", "PARTIALLY APPROVED", "APPROVED"),
)
"""In the order in which a submission can pass through them."""
WILL_BE_PAID = ("AWAITING REVIEW", "APPROVED", "PARTIALLY APPROVED")
APPROVABLE = ("", "RESERVED", "ACTIVE", "AWAITING REVIEW")
"""A finisher with any other status is approved already, or needs the experimenter's own decision."""
REVOKED, EXPIRED = "consent_revoked", "data_expired"
HEADINGS = {
    "id": ("submission_id", "session_id"),
    "participant": ("participant_id",),
    "status": ("status",),
    "code": ("completion_code", "entered_code"),
}
"""As the new layout and the old one spell them."""
BOOKKEEPING = re.compile(r".*_(at|date_?time)|time_taken|")


@dataclass(frozen=True)
class Submission:
    id: str
    participant: str
    status: str
    code: str | None = ""
    """What the person entered; None if that is not known."""
    study: str = ""
    consent_revoked: bool = False
    demographics: dict[str, str] = field(default_factory=dict)


def read_status(text: str) -> str:
    """Return the member of `STATUSES` that the text spells, or else the text as it came."""
    known = {_key(status): status for status in STATUSES}
    return known.get(_key(text), text.strip()[:40] or "UNKNOWN")


def is_older(status: str, than: str) -> bool:
    """Return whether `status` comes before `than` in the life of a submission.

    This order stands in for a date, which an export does not carry.
    """
    return status in STATUSES and than in STATUSES and STATUSES.index(status) < STATUSES.index(than)


def read_export(header: Sequence[str], rows: Iterable[tuple[int, list[str]]], name: str) -> list[Submission]:
    """Parse the numbered rows of a demographic export into submissions. Its times are not read."""
    keys = [_key(heading) for heading in header]
    places = {ours: _place(keys, theirs, name) for ours, theirs in HEADINGS.items()}
    others = {key: place for place, key in enumerate(keys) if place not in places.values()}
    submissions: dict[str, Submission] = {}
    for number, cells in rows:
        where, revoked = (
            f"{name}, row {number}",
            any(_key(cell) == REVOKED for place, cell in enumerate(cells) if place != places["code"]),
        )
        participant = cells[places["participant"]]
        answers = {key: cells[place] for key, place in others.items() if not BOOKKEEPING.fullmatch(key)}
        submission = Submission(
            id=_id(cells[places["id"]], "submission", where),
            participant="" if _key(participant) == REVOKED else _id(participant, "participant", where),
            status=read_status(cells[places["status"]]),
            code=cells[places["code"]],
            consent_revoked=revoked,
            demographics={key: text for key, text in answers.items() if text and _key(text) != EXPIRED},
        )
        if submissions.setdefault(submission.id, submission) != submission:
            raise PolyarmError(f"{where}: an earlier row says something else of this submission; keep one.")
    return list(submissions.values())


def _key(text: str) -> str:
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


def _place(keys: list[str], spellings: tuple[str, ...], name: str) -> int:
    places = [place for place, key in enumerate(keys) if key in spellings]
    if len(places) != 1:
        heading = spellings[0].replace("_", " ").capitalize()
        raise PolyarmError(
            f'{name} has {"more than one" if places else "no"} column "{heading}"; '
            'upload the file that Prolific gives under "Download demographic data".'
        )
    return places[0]


def _id(text: str, of: str, where: str) -> str:
    if found := read_id(text):
        return found
    raise PolyarmError(
        f'{where}: the {of} ID is "{text[:40]}", and not 24 letters and digits. '
        "A spreadsheet may have changed it; upload the file as Prolific gave it."
    )
