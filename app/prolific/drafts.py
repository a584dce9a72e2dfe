"""A study as Prolific's API takes it. It is a draft, and costs nothing, until a person publishes it."""

from html import escape
from typing import Any, NamedTuple


class Ending(NamedTuple):
    label: str
    code_type: str
    return_reason: str = ""
    """Given to a participant who is asked to return their submission."""

    @property
    def action(self) -> dict[str, str]:
        if self.return_reason:
            return {"action": "REQUEST_RETURN", "return_reason": self.return_reason}
        return {"action": "MANUALLY_REVIEW"}


ENDINGS = {
    "finished": Ending("Finished", "COMPLETED"),
    "declined": Ending("Did not consent", "NO_CONSENT", "You did not consent to take part."),
    "failed_check": Ending(
        "Failed the comprehension check",
        "OTHER",
        "The questions on the instructions were not answered correctly.",
    ),
    "unsuitable_device": Ending(
        "Unsuitable device or browser",
        "INCOMPATIBLE_DEVICE",
        "The study cannot run on your device or browser.",
    ),
}


class Draft(NamedTuple):
    title: str
    internal_name: str
    link: str
    reward: int
    """In pennies."""
    currency: str
    """The design's currency. It is not sent, and Prolific takes amounts to be in its workspace's currency."""
    minutes: int
    codes: dict[str, str]
    allows_phones: bool
    is_signed: bool

    def body(self, description: str, places: int, project: str) -> dict[str, Any]:
        return {
            "name": self.title,
            "internal_name": self.internal_name,
            "description": "".join(
                f"<p>{escape(line)}</p>" for line in description.splitlines() if line.strip()
            ),
            "external_study_url": self.link,
            "prolific_id_option": "url_parameters",
            "reward": self.reward,
            "estimated_completion_time": self.minutes,
            "total_available_places": places,
            "device_compatibility": ["desktop", "tablet", *(["mobile"] if self.allows_phones else [])],
            "filters": [],
            "completion_codes": [
                {"code": self.codes[name], "code_type": ending.code_type, "actions": [ending.action]}
                for name, ending in ENDINGS.items()
            ],
            **({"project": project} if project else {}),
            **({"is_external_study_url_secure": True} if self.is_signed else {}),
        }


def page_of_study(study_id: str) -> str:
    return f"https://app.prolific.com/researcher/studies/{study_id}"
