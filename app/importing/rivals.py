"""Other ways to read a table, each tried on its choices. One that explains them clearly better is a doubt.

A column that follows from the choice, such as `correct`, also "explains" it. So a rival must gain through
learning from rewards too, which such a column cannot bring about.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import Option
from ..tables import facts
from .candidates import better_column
from .doubts import Doubt, column
from .headings import STANDS_FOR
from .other_readings import rivals_of_columns, rivals_of_roles
from .suspects import PartialTable
from .trying import Choices, Fit, Rival, are_alike, clear_gain, fit_delta_rule, sample_rows

SAMPLE = 8000
"""Trials times arms. More add time, and little certainty."""
LEAN = 5
"""What a reading gains, in all and by rewards together, if one person's choices lean toward it."""
FEWEST_TO_LEAN, TOO_FEW_TO_TELL = 50, 150


class Tried(NamedTuple):
    rival: Rival
    earned: float
    """Its gain in log likelihood, as far as no column that follows from the choice could bring that about."""
    strength: float


def check_rivals(partial: PartialTable) -> None:
    """Raise a doubt if another reading of the table explains the choices better than the present one."""
    rows, plain = _sample(partial.trials)
    if not len(rows):
        return
    scored = plain.is_scored.sum() if "choice" in partial.trials else 0
    base, clear = fit_delta_rule(plain) if scored else Fit(0, 0), clear_gain(plain.person.max() + 1)
    contenders: list[Tried] = []
    for rival in chain(rivals_of_columns(partial, rows, plain), rivals_of_roles(partial, rows, plain)):
        gain, of_rewards = np.subtract(fit_delta_rule(rival.choices) if scored else base, base)
        earned = min(gain, of_rewards) if rival.cost is None else gain - rival.cost
        is_presumed = rival.is_presumed or (rival.is_suspect and scored < TOO_FEW_TO_TELL)
        leans = (
            rival.is_open
            and scored >= FEWEST_TO_LEAN
            and gain > 0
            and gain + of_rewards > LEAN * np.sqrt(plain.person.max() + 1)
        )
        if (gain if rival.is_suspect else earned) > clear or (is_presumed and gain > -clear) or leans:
            contenders.append(Tried(rival, earned, round(gain + 2 * max(of_rewards, 0), 1)))
    if contenders:
        raise _doubt(sorted(contenders, key=lambda tried: -tried.strength), clear)
    if scored and base.of_rewards < clear:
        _check_no_column_does_better(partial)


def _doubt(contenders: list[Tried], clear: float) -> Doubt:
    """Return the doubt about the best rival. It is settled if no rival of its kind comes close."""
    (best, earned, _), *others = contenders
    role, heading = best.advice[0].key, best.overruling.value
    twins = [
        other
        for other in others
        if other.rival.advice[0].key == role or (heading and other.rival.overruling.value == heading)
    ]
    is_ahead = all(
        earned - twin.earned > clear / 2 or are_alike(best.choices, twin.rival.choices) for twin in twins
    )
    answers: dict[str, Option | list[Option]] = {"so": best.advice}
    for twin in twins[:2]:
        key, value = twin.rival.advice[0][1:]
        answers[f"it is rather {value}" if key == role else f"it is rather the {key}"] = twin.rival.advice
    # Equivalent columns are ignored too, so that the user is asked once.
    ignored = dict.fromkeys(
        str(tried.rival.overruling.value) for tried in contenders if tried.rival.overruling.key == "ignore"
    )
    answers["not"] = (
        column("ignore", ",".join(ignored)) if best.overruling.key == "ignore" else best.overruling
    )
    return Doubt(best.finding, answers, is_settled=earned > clear and is_ahead and not best.may_follow_choice)


def _check_no_column_does_better(partial: PartialTable) -> None:
    """Raise a doubt if people would seem to learn with another column as the choice or the reward."""
    if not partial.reading.roles.isdisjoint(STANDS_FOR) or "offered_1" in partial.trials:
        return
    trials = partial.trials[partial.trials["timed_out"] == 0]
    table = trials.filter(["participant", "block", "context", "choice", "reward", *partial.unread])
    for role in filter(partial.is_in_doubt, ["choice", "reward"]):
        if better := better_column(table, role):
            finding = (
                f"With {partial.heading(role)} as the {role}, nobody seems to learn, but with "
                f"{better.heading} ({better.examples}) they do."
            )
            answers = {f"it is {better.heading}": better.options, "not": [partial.confirming(role)]}
            raise Doubt(finding, answers, is_settled=True)


def _sample(trials: pd.DataFrame) -> tuple[pd.Index, Choices]:
    """Return the first answered trials of people from all over the table."""
    trials = trials.assign(episode=facts.episodes(trials))[facts.is_answered(trials)]
    arms = max(facts.count_arms(trials, np.ones(len(trials), bool)), 2) if len(trials) else 2
    trials = trials.loc[sample_rows(trials["participant"], max(SAMPLE // arms, 1000))]
    return trials.index, Choices(
        pd.factorize(trials["participant"])[0],
        pd.factorize(trials["episode"])[0],
        facts.chosen_arms(trials, arms).argmax(axis=1),
        trials["reward"].where(facts.gives_feedback(trials)).to_numpy(float),
        facts.offered_arms(trials, arms),
        facts.is_scored(trials),
    )
