"""The participants of a hierarchical fit, and a model's hierarchy over them."""

import pandas as pd

from ...design.analysis import read_priors
from ...errors import Option, PolyarmError
from ..fitting import Model, Selection
from ..fitting.model import owners
from ..fitting.units import rewards_of
from .hierarchy import Hierarchy

MIN_PARTICIPANTS = 3


def pooled_people(selection: Selection) -> pd.DataFrame:
    """Return the predictors of the participants who are fitted and have a value of every one."""
    conditions = pd.DataFrame(
        {"condition": {history.participant: history.condition for history in selection.histories}}
    )
    return conditions.astype(object).join(selection.people if selection.people is not None else []).dropna()


def hierarchy_of(selection: Selection, model: Model) -> Hierarchy:
    """Return a model's hierarchy over the participants to whom it can be fitted, with its priors."""
    people, priors = pooled_people(selection), dict[str, tuple[float, float]]()
    histories = [
        history
        for history in selection.histories
        if history.participant in people.index and model.learner.needs <= history.provides
    ]
    if len(histories) < MIN_PARTICIPANTS:
        raise PolyarmError(
            f"A hierarchical fit needs {MIN_PARTICIPANTS} participants or more; "
            f"{model.name} has {len(histories)}."
        )
    learners = selection.settings.learners or [selected.learner for selected in selection.models]
    for target, prior in read_priors(selection.settings.asked.prior).items():
        for learner, name in owners(Option("prior", target, "…"), target, learners, selection.settings):
            # A model that the user did not name takes the priors of the models nested in it.
            is_contained = (
                learner.root == model.learner.root and learner.parts.keys() <= model.learner.parts.keys()
            )
            if learner == model.learner or (is_contained and model.learner not in learners):
                priors |= dict.fromkeys(model.learner.standing_for(name), prior)
    members = people.loc[[history.participant for history in histories]]
    return Hierarchy(
        model, histories, members, rewards_of(selection.fitted).sd, priors, selection.settings.asked.reference
    )
