"""The ways in which a participant's request can be turned down. A refusal changes nothing stored."""

from http import HTTPStatus

REFUSALS = {
    "malformed": (HTTPStatus.BAD_REQUEST, "The request does not have the expected form."),
    "ask_id": (HTTPStatus.BAD_REQUEST, "An ID is needed."),
    "unknown": (HTTPStatus.NOT_FOUND, "There is no such study, or the rehearsal link is wrong."),
    "closed": (HTTPStatus.FORBIDDEN, "The study is not open."),
    "full": (HTTPStatus.FORBIDDEN, "All the study's places are taken."),
    "bad_link": (HTTPStatus.FORBIDDEN, "The link is not whole, not signed, or has expired."),
    "unsuitable_device": (HTTPStatus.FORBIDDEN, "The study does not take phones."),
    "already_taken": (
        HTTPStatus.FORBIDDEN,
        "This ID has a run, and an ID alone does not resume it.",
    ),
    "taken_part": (HTTPStatus.FORBIDDEN, "This ID has a run under another submission."),
    "not_invited": (HTTPStatus.FORBIDDEN, "The person with this ID has withdrawn, or their run was lost."),
    "earlier_needed": (HTTPStatus.FORBIDDEN, "This ID has not finished the earlier session."),
    "too_early": (HTTPStatus.FORBIDDEN, "It is too soon after the earlier session."),
    "too_late": (HTTPStatus.FORBIDDEN, "It is too long after the earlier session."),
    "run_ended": (HTTPStatus.FORBIDDEN, "There is no such run. It may have been deleted."),
    "hand_over": (HTTPStatus.FORBIDDEN, "Only an experimenter can start a run of this study."),
    "other_tab": (HTTPStatus.FORBIDDEN, "This tab does not hold that run."),
    "out_of_order": (HTTPStatus.CONFLICT, "The run has not come that far."),
    "busy": (HTTPStatus.TOO_MANY_REQUESTS, "Too many are arriving at once. Try again shortly."),
}


class RefusalError(Exception):
    def __init__(self, reason: str, detail: str = "", **blanks: float) -> None:
        """Make the refusal for a key of `REFUSALS`. `blanks` fill in the participant's message."""
        self.reason, self.blanks = reason, blanks
        self.status, message = REFUSALS[reason]
        super().__init__(detail or message)


class AnswersRefusedError(RefusalError):
    """A refusal of invalid answers. `mistakes` maps each question's name to the name of its message."""

    def __init__(self, mistakes: dict[str, str]) -> None:
        super().__init__("malformed", f"There is no valid answer to {', '.join(mistakes)}.")
        self.mistakes = mistakes
