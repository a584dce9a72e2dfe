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
    """The name of a text."""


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
    """Those that the forms show only for a source that names them."""
    asides: ClassVar[tuple[str, ...]] = ()
    """Pages that only it may show."""

    @property
    def has_ids(self) -> bool:
        return True

    @property
    def shares_browsers(self) -> bool:
        """Whether people may share a computer, so that the browser never stands in for an ID."""
        return False

    @property
    def parameters(self) -> dict[str, str]:
        """The link's parameter for each field of a request to join."""
        return {"participant": "id", "condition": "condition"}

    @property
    def query(self) -> str:
        """What follows the ? of the link that is given out."""
        return ""

    def read_ids(self, participant: str, study: str, submission: str) -> Ids:
        return Ids(self.read_id(participant), "", "")

    def read_id(self, text: str) -> str:
        """An ID of any ordinary form, or ""."""
        text = " ".join(text.split())
        return text if len(text) <= MAX_ID_LENGTH and text.isprintable() and UNFILLED.isdisjoint(text) else ""

    def is_confirmed(self, ids: Ids) -> bool:
        """Whether a run with these IDs can be paid without anyone vouching for it."""
        return True

    def rehearsal_query(self) -> dict[str, str]:
        """Of a made-up person."""
        return {self.parameters["participant"]: f"try-{secrets.token_hex(6)}"}

    def way_back(self, ending: str, codes: Codes, person: str, is_preview: bool) -> WayBack:
        return WayBack()

    def for_old_browsers(self, codes: Codes) -> WayBack:
        return WayBack()

    def mistakes(self, currency: str) -> Iterator[str]:
        """In a design, whether or not it is about to open."""
        return iter(())

    def flaws(self) -> Iterator[str]:
        """Yield what keeps a design from being saved or opened. One that is stored can still be read."""
        enrolment = self.enrolment
        if not enrolment.follows and (
            enrolment.needs_earlier or enrolment.opens_after_hours or enrolment.closes_after_hours
        ):
            yield "enrolment.follows is empty, but this session needs an earlier one; name that study."

    def obstacles_to_opening(self, codes: Codes) -> Iterator[str]:
        return iter(())

    def worded(self, texts: Mapping[str, str], has_bonus: bool) -> dict[str, str]:
        """The texts of every study, with this source's wording wherever the experimenter has written none."""
        stock = _stock_texts()
        wording = stock["prolific"] if self.pays else stock["others"] | stock[self.enrolment.source]
        wording = wording | stock["others_with_bonus"] if has_bonus and not self.pays else wording
        wording = wording if self.has_ids else wording | stock["anonymous"]
        return {
            name: wording.get(name, text) if any(text == each.get(name) for each in stock.values()) else text
            for name, text in texts.items()
        }


@cache
def _stock_texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("texts.toml").read_text("utf-8"))
