"""The link by which participants arrive, and the one by which they leave."""

import re
import secrets
from typing import NamedTuple

LINK_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")

_REAL_ID = re.compile(r"[0-9a-f]{24}")
_PREVIEW_ID = re.compile(r"[0-9a-z_-]{1,64}")


class Ids(NamedTuple):
    """What a link says. An ID that is missing, or still a placeholder, is ""."""

    participant: str
    study: str
    submission: str

    @property
    def is_preview(self) -> bool:
        return bool(self.submission) and not _REAL_ID.fullmatch(self.submission)

    def as_query(self) -> dict[str, str]:
        return dict(zip(PARAMETERS, self, strict=True))


def read_id(text: str) -> str:
    """Return a pasted Prolific ID or participant's email address as a plain ID, or "" if it is none."""
    cleaned = (
        "".join(text.split()).lower().removesuffix("@email.prolific.com").removesuffix("@email.prolific.co")
    )
    return cleaned if _REAL_ID.fullmatch(cleaned) else ""


def read_ids(participant: str, study: str, submission: str) -> Ids:
    submission = submission.strip().lower()
    usable = _PREVIEW_ID.fullmatch(submission) and submission != "session_id"
    return Ids(read_id(participant), read_id(study), submission if usable else "")


def made_up_ids() -> Ids:
    """Return random IDs for a rehearsal. All share one study ID, as in a real Prolific study."""
    return Ids(secrets.token_hex(12), "b07" * 8, secrets.token_hex(12))


def completion_url(code: str) -> str:
    return f"https://app.prolific.com/submissions/complete?cc={code}"
