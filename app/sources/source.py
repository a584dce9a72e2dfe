"""What every source of participants says: who someone is, where they go at the end, and who pays them."""

import secrets
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple

from ..prolific.links import Ids as Ids
from .settings import Codes, Enrolment

MAX_ID_LENGTH = 100
UNFILLED = set("%{}[]<>")
"""An ID with one of these is a panel's placeholder, such as %SURVEY_CODE%."""


class WayBack(NamedTuple):
    """What an ending offers. Any part may be empty."""

    code: str = ""
    url: str = ""
    notice: str = ""
    """The name of a text to show with the ending."""


@dataclass(frozen=True)
class Source:
    enrolment: Enrolment

    name: ClassVar[str]
    id_label: ClassVar[str] = "ID"
    id_column: ClassVar[str] = "external_id"
    link_label: ClassVar[str] = "Link for participants"
    pays: ClassVar[bool] = False
    """Whether Polyarm pays through it, and so also knows submissions, completion codes and fees."""
    is_supervised: ClassVar[bool] = False
    """Whether an experimenter starts each run, on a device that participants share."""
    own_settings: ClassVar[tuple[str, ...]] = ()
    """The settings that the forms show only for the sources that list them here."""
    asides: ClassVar[tuple[str, ...]] = ()
    """The pages that only this source may show."""

    @property
    def has_ids(self) -> bool:
        return True

    @property
    def shares_browsers(self) -> bool:
        """Return whether people may share a computer, so that the browser never stands in for an ID."""
        return False

    @property
    def parameters(self) -> dict[str, str]:
        """Return the name of the link's parameter for each field of a request to join."""
        return {"participant": "id", "condition": "condition"}

    @property
    def query(self) -> str:
        """Return the query string of the link that is given out, without its question mark."""
        return ""

    def read_ids(self, participant: str, study: str, submission: str) -> Ids:
        return Ids(self.read_id(participant), "", "")

    def read_id(self, text: str) -> str:
        """Return the text as an ID with its spaces tidied, or "" if it cannot be an ID."""
        text = " ".join(text.split())
        return text if len(text) <= MAX_ID_LENGTH and text.isprintable() and UNFILLED.isdisjoint(text) else ""

    def is_confirmed(self, ids: Ids) -> bool:
        """Return whether a run with these IDs can be paid without anyone vouching for it."""
        return True

    def rehearsal_query(self) -> dict[str, str]:
        """Return the link parameters of a made-up participant, for a rehearsal."""
        return {self.parameters["participant"]: f"try-{secrets.token_hex(6)}"}

    def way_back(self, ending: str, codes: Codes, person: str, is_preview: bool) -> WayBack:
        """Return the completion code, return address and notice that a participant gets at an ending."""
        return WayBack()

    def for_old_browsers(self, codes: Codes) -> WayBack:
        return WayBack()

    def mistakes(self, currency: str) -> Iterator[str]:
        """Yield a message for each setting that makes a design invalid for this source, even as a draft."""
        return iter(())

    def flaws(self) -> Iterator[str]:
        """Yield a message for each flaw that keeps a design from being saved or opened.

        A stored design with such a flaw can still be read.
        """
        enrolment = self.enrolment
        if not enrolment.follows and (
            enrolment.needs_earlier or enrolment.opens_after_hours or enrolment.closes_after_hours
        ):
            yield "enrolment.follows is empty, but this session needs an earlier one; name that study."

    def obstacles_to_opening(self, codes: Codes) -> Iterator[str]:
        return iter(())

    def worded(self, texts: Mapping[str, str], has_bonus: bool) -> dict[str, str]:
        """Return the texts with this source's wording in place of any that the experimenter left as stock."""
        stock = _stock_texts()
        wording = stock["prolific"] if self.pays else stock["others"] | stock[self.enrolment.source]
        wording = wording | stock["others_with_bonus"] if has_bonus and not self.pays else wording
        wording = wording if self.has_ids else wording | stock["anonymous"]
        return {
            name: wording.get(name, text)
            if any(text == version.get(name) for version in stock.values())
            else text
            for name, text in texts.items()
        }


@cache
def _stock_texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("texts.toml").read_text("utf-8"))
