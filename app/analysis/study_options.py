"""The options that a study's `[analysis]` gives an analysis. The server reads this, so it imports little."""

from typing import Any

from ..design.schema import Design
from ..learners import find_learner
from .options import Fitting, Modelling


def with_study(asked: Modelling, design: Design | None) -> Fitting:
    """Return the user's options, with the study's [analysis] filling in any that were not given."""
    given = {name: value for name, value in asked if name in Fitting.model_fields and value is not None}
    given = {name: value for name, value in given.items() if name in asked.model_fields_set}
    stated = _stated(design) if design else {}
    if given.get("formula") or given.get("by"):  # either option replaces both of the study's
        stated = {name: value for name, value in stated.items() if name not in ("formula", "by")}
    if given.get("only_as_given"):
        stated = {name: value for name, value in stated.items() if name in ("models", "blocks")}
    if given.get("variant"):  # variants replace the study's models, and so its formulas too
        replaced = () if given.get("models") else ("models", "formula", "prior")
        stated = {name: value for name, value in stated.items() if name not in replaced}
    open_ = {name: value for name, value in stated.items() if not given.get(name)}
    return Fitting.of(**given | open_)


def _stated(design: Design) -> dict[str, Any]:
    """Return the study's analysis options, without the learners whose needs it does not meet.

    A study may inherit its preset's learners, and yet hide inputs that some of them need.
    """
    stated = {name: value for name, value in design.analysis if name in Fitting.model_fields}
    provided = design.provided
    servable = [name for name in design.analysis.models if find_learner(name).needs <= provided]
    return stated | {"models": servable or design.analysis.models}
