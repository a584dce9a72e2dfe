"""Keeping a study file in step with where its participants come from."""

import tomllib

import tomlkit

from ..sources import SOURCES
from ..sources.settings import Codes, Enrolment
from .schema import Design


def suited_to_its_source(text: str, design: Design) -> str:
    """Return the study file with its stock texts reworded for the study's source of participants.

    A preset is written for Prolific. Unused settings of other sources are removed, and whatever the
    experimenter has written or set stays as it is.
    """
    values = tomllib.loads(text)
    reworded = {name for name, written in values.get("texts", {}).items() if written != design.texts[name]}
    idle = {name for source in SOURCES.values() for name in source.own_settings} - {
        *design.source.own_settings
    }
    unset = {
        name for name in idle & values.get("enrolment", {}).keys() if _is_default(design.enrolment, name)
    }
    drops_codes = "codes" in idle & values.keys() and design.codes == Codes()
    if not (reworded or unset or drops_codes):
        return text
    document = tomlkit.parse(text)
    texts, enrolment = document.get("texts", {}), document.get("enrolment", {})
    for name in reworded:
        texts[name] = tomlkit.string(design.texts[name], multiline="\n" in design.texts[name])
    for name in unset:
        del enrolment[name]
    if drops_codes:
        del document["codes"]
    return tomlkit.dumps(document)


def _is_default(enrolment: Enrolment, name: str) -> bool:
    return bool(getattr(enrolment, name) == Enrolment.model_fields[name].default)
