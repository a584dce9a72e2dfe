"""What a study file says of who gets in, and of how they leave."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from ..tasks.settings import Settings

PLACEHOLDER = "CHANGEME"
TAKEN_PARAMETERS = ("rehearsal",)
OF_LATER_SESSIONS = ("later_condition", "needs_earlier", "opens_after_hours", "closes_after_hours")
"""The settings that mean something only in a study that follows another."""
Code = Annotated[str, Field(pattern=r"^[A-Za-z0-9]{4,32}$")]


def _is_a_parameter(name: str) -> str:
    if name and (not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,39}", name) or name in TAKEN_PARAMETERS):
        raise ValueError(f'is "{name}"; give only the name that stands before = in the link, such as id')
    return name


Parameter = Annotated[str, AfterValidator(_is_a_parameter)]


class Codes(Settings):
    """The completion codes, as set up on Prolific."""

    finished: Code = Field(PLACEHOLDER, title="Code for finishing")
    """For those who reach the end."""
    declined: Code = Field(PLACEHOLDER, title="Code for not consenting")
    """For those who do not consent."""
    failed_check: Code = Field(PLACEHOLDER, title="Code for failing the check")
    """For those who fail the comprehension check."""
    unsuitable_device: Code = Field(PLACEHOLDER, title="Code for an unsuitable device")
    """For browsers that are too old, and for phones where they are turned away."""

    @property
    def for_old_browsers(self) -> str:
        """Return the completion code for unsupported browsers, or "" if none is safe to send.

        Every visitor is sent this code, so it is never the one that pays.
        """
        code = self.unsuitable_device
        return "" if PLACEHOLDER in code or code.casefold() == self.finished.casefold() else code


class Enrolment(Settings):
    source: Literal["prolific", "link", "lab"] = Field("prolific", title="Participants come from")
    """Prolific; a link, as for Sona or any other panel; or the lab, where you start each run."""
    id_parameter: Parameter = Field("", title="Parameter of the link that holds the ID")
    """Such as id. Without it, people take part anonymously."""
    return_url: str = Field("", max_length=2000, title="Address to return to")
    """Where a finisher goes, as to be given credit. `{id}` is filled in. Nobody else is ever sent it."""
    return_without_id: bool = Field(False, title="That address needs no ID")
    """Whether `return_url` may lack `{id}`, as for a panel that knows its members by their sign-in."""
    keep_parameters: list[Parameter] = Field([], max_length=20, title="Parameters to keep")
    """Each comes from the link, or is typed on the lab's start page. It is exported as `link_NAME`."""
    condition_parameter: Parameter = Field("", title="Parameter of the link that names the condition")
    """Such as group, for links that end in `group=patient`. Without it, conditions are dealt evenly."""
    return_after_s: int = Field(0, ge=0, le=600, title="Seconds until a finisher is sent on")
    """How long the ending stays before its button presses itself, or 0 to wait for the participant."""
    places: int = Field(0, ge=0, le=1_000_000)
    """How many may take part, or 0 for no limit here."""
    allow_phones: bool = Field(True, title="Phones may take part")
    """Whether a phone may take part."""
    idle_minutes: int = Field(30, ge=1, le=10_000, title="Minutes until someone has left")
    """After this long in silence a run counts as left, and no longer counts toward its condition."""
    signed_links_workspace: str = Field(
        "", pattern=r"^([0-9a-f]{24})?$", title="Workspace that signs the links"
    )
    """The ID of a Prolific workspace. If given, only links that Prolific signed for it get in."""
    follows: str = Field("", max_length=60, title="Earlier session")
    """The name of another study on this server. A person then has the same pseudonym in both."""
    later_condition: Literal["same", "crossover", "afresh"] = Field(
        "same", title="Condition of someone who comes back"
    )
    """The same as in the earlier session; a crossover to one that they have not had; or dealt afresh."""
    needs_earlier: bool = Field(False, title="Only for those who finished the earlier session")
    """Whether anyone else is turned away. Either of the next two settings implies it."""
    opens_after_hours: float = Field(0, ge=0, le=100_000, title="Hours until this session opens")
    """Counted for each person from when they finished the earlier session. A week is 168."""
    closes_after_hours: float = Field(0, ge=0, le=100_000, title="Hours until this session closes")
    """Counted in the same way, or 0 for never. Someone who has consented by then can finish."""

    @property
    def needs_earlier_session(self) -> bool:
        return bool(
            self.follows and (self.needs_earlier or self.opens_after_hours or self.closes_after_hours)
        )

    @model_validator(mode="after")
    def _opens_before_it_closes(self) -> Self:
        if 0 < self.closes_after_hours <= self.opens_after_hours:
            raise ValueError("would close no later than it opens; give closes_after_hours a greater number")
        return self

    @field_validator("return_url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not re.fullmatch(r"https?://[^\s/{}]+\S*", url):
            raise ValueError("is not an address; give one that begins with https://")
        if blanks := set(re.findall(r"\{[^{}]*\}|X{4}|%[A-Z_]{4,}%", url)) - {"{id}"}:
            raise ValueError(f"holds {min(blanks)}; write {{id}} where the participant's ID goes")
        return url
