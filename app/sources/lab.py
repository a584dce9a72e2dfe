"""The lab or clinic, where an experimenter starts each run and hands the device over."""

from .settings import Codes
from .source import Source, WayBack


class Lab(Source):
    name = "the lab"
    id_label = "Participant code"
    is_supervised = True
    own_settings = ("keep_parameters",)
    asides = ("hand_over",)

    def way_back(self, ending: str, codes: Codes, person: str, is_preview: bool) -> WayBack:
        return WayBack(url="?next")
