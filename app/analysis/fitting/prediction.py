"""What a fitted learner expected on each of a participant's trials."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ...learners import Learner
from ...learners.contract import Floats
from ...learners.player import Player
from ...tasks.task import Offer
from .runs import Run
from .selection import Selection


def predict(selection: Selection, fits: pd.DataFrame) -> pd.DataFrame:
    """Replay each row of `fits` over the selection's answered trials, test trials included.

    Gives `participant`, `condition`, `model`, `block`, `trial`, the action's `nll`, and `p_1` to `p_K`:
    each arm's probability of being chosen. Pass only the rows that you need. For blocks that were not
    fitted, pass a selection that has them.
    """
    runs = {(run.participant, run.condition): run for run in selection.runs}
    learners = {model.name: model.learner for model in selection.models}
    tables = []
    for fit in fits.to_dict("records"):
        run, learner = runs[fit["participant"], fit["condition"]], learners[fit["model"]]
        probabilities, nll = replay(run, learner, {name: fit[name] for name in learner.declared})
        identity = {name: fit[name] for name in ("participant", "condition", "model")}
        by_arm = {f"p_{arm}": column for arm, column in enumerate(probabilities.T, 1)}
        tables.append(
            pd.DataFrame(identity | {"block": run.blocks, "trial": run.places[:, 1], "nll": nll} | by_arm)
        )
    return pd.concat(tables, ignore_index=True)


def replay(run: Run, learner: Learner, values: Mapping[str, float]) -> tuple[Floats, Floats]:
    """Each trial's probability of each arm, and its NLL."""
    player = Player(learner, run.rule, values, np.random.default_rng(0))
    probabilities, nll = np.full((len(run.trials), run.arms), np.nan), np.empty(len(run.trials))
    for index, (trial, offer) in enumerate(zip(run.trials, _offers(run), strict=True)):
        if trial["starts_block"]:
            player.start_block()
        action = (1 + np.flatnonzero(trial["chosen"])).tolist()
        probabilities[index, : offer["arms"]], nll[index] = player.observe(offer, action)
        player.learn(trial["reward"])
    return probabilities, nll


def _offers(run: Run) -> Iterator[Offer]:
    features = np.stack([run.trials["x1"], run.trials["x2"]], axis=2)
    for test_arms, initial, lines in zip(
        run.test_arms.tolist(), run.trials["initial"], features, strict=True
    ):
        arms, phase = test_arms or run.arms, "test" if test_arms else "training"
        yield {"arms": arms, "phase": phase, "initial": initial[:arms], "features": lines[:arms]}
