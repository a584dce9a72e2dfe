"""A link that is given out by Sona, by another panel, or by hand."""

from collections.abc import Iterator
from urllib.parse import quote

from .settings import Codes
from .source import Source, WayBack


class Link(Source):
    name = "the panel"
    own_settings = (
        "id_parameter",
        "return_url",
        "return_without_id",
        "keep_parameters",
        "condition_parameter",
    )
    asides = ("ask_id", "bad_link")

    @property
    def has_ids(self) -> bool:
        return bool(self.enrolment.id_parameter)

    @property
    def shares_browsers(self) -> bool:
        return self.has_ids

    @property
    def parameters(self) -> dict[str, str]:
        enrolment = self.enrolment
        return {
            "participant": enrolment.id_parameter or "id",
            "condition": enrolment.condition_parameter or "condition",
        }

    @property
    def query(self) -> str:
        """Return the link's query with Sona's placeholder for the ID, or "" if the study takes no IDs."""
        return f"{self.enrolment.id_parameter}=%SURVEY_CODE%" if self.has_ids else ""

    def way_back(self, ending: str, codes: Codes, person: str, is_preview: bool) -> WayBack:
        url = self.enrolment.return_url.replace("{id}", quote(person, safe=""))
        if ending != "finished":
            return WayBack()
        # Nothing else tells the lab who an anonymous person is.
        return WayBack(url=url) if self.has_ids else WayBack(person, url, notice="keep_code")

    def flaws(self) -> Iterator[str]:
        yield from super().flaws()
        enrolment = self.enrolment
        if (
            self.has_ids
            and enrolment.return_url
            and "{id}" not in enrolment.return_url
            and not enrolment.return_without_id
        ):
            yield (
                "enrolment.return_url does not say who has finished, so nobody would be credited; write {id} "
                "where the participant's ID goes. If the panel needs none, turn on return_without_id."
            )

    def mistakes(self, currency: str) -> Iterator[str]:
        if "{id}" in self.enrolment.return_url and not self.has_ids:
            yield "enrolment.id_parameter is empty, but return_url needs an ID; name the link's parameter."
