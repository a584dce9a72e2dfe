"""Which participants, trials and models an analysis takes. Commands and the dashboard all start here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ...errors import PolyarmError
from ...learners import Learner
from ...learners.learner import NEEDS
from ...tables.headings import is_ours
from ...tasks.task import ChoiceRule
from ..presentation.parts import counted
from .model import Model, make_models
from .runs import Run, choice_rule, pack_runs
from .settings import Settings


@dataclass(frozen=True)
class Selection:
    settings: Settings
    trials: pd.DataFrame
    """Every row of the table, with the study's exclusion rules applied to `excluded`."""
    runs: list[Run]
    """What is fitted. There may be none."""
    models: list[Model]

    @property
    def choice_rule(self) -> ChoiceRule:
        return choice_rule(self.trials)

    @property
    def kept(self) -> pd.DataFrame:
        """The rows that are not excluded, of every block."""
        return self.trials[self.trials["excluded"] == ""]

    @property
    def scored(self) -> pd.DataFrame:
        """The rows of `kept` in the fitted blocks, time-outs and test trials among them."""
        return _in_blocks(self.kept, self.settings)

    def can_fit(self, learner: Learner) -> bool:
        return any(learner.needs <= run.shown for run in self.runs)

    def with_models(self, names: Sequence[str]) -> "Selection":
        """The same trials under other models. Those already selected keep what was fixed or freed."""
        selected = {model.name: model for model in self.models}
        others = make_models(
            [name for name in names if name not in selected], replace(self.settings, fix={}, free=())
        )
        for model in self.models:
            others = [_sharing_constants(other, model) for other in others]
        models = [selected[name] for name in names if name in selected] + others
        return _checked(replace(self, models=models))

    def summary(self) -> list[str]:
        """What was read and what will be fitted, a sentence a line."""
        return [*self._describe_trials(), *self._describe_models()]

    def _describe_trials(self) -> list[str]:
        trials, kept, scored = self.trials, self.kept, self.scored
        n_scored, missed = sum(run.n_trials for run in self.runs), int(scored["timed_out"].sum())
        skipped = {
            "excluded": len(trials) - len(kept),
            "in other blocks": len(kept) - len(scored),
            "missed or timed out": missed,
            "in the test phase": len(scored) - missed - n_scored,
        }
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items() if count)
        arms = " or ".join(map(str, sorted({run.arms for run in self.runs})))
        rule = "one is picked" if self.choice_rule == "one" else "any subset is chosen"
        lines = [
            f"Read {counted(trials['participant'].nunique(), 'participant')}, "
            f"{counted(trials['block'].nunique(), 'block')}"
            + (f", {arms} arms of which {rule}." if arms else "."),
            f"{counted(n_scored, 'trial')} scored, {len(trials) - n_scored:,} skipped"
            + (f": {reasons}." if reasons else "."),
        ]
        if unused := [str(name)[:40] for name in trials if not is_ours(str(name))]:
            hint = " If one marks where learning starts afresh, add --column block=NAME."
            lines.append(
                f"Columns not used: {', '.join(unused[:20])}.{hint * (trials['block'].nunique() == 1)}"
            )
        left_out = trials[trials["excluded"] != ""].groupby("excluded")["participant"].nunique()
        lines += [
            f"Excluded as {reason}: {counted(count, 'participant')}." for reason, count in left_out.items()
        ]
        if unscored := kept["participant"].nunique() - len({run.participant for run in self.runs}):
            lines.append(f"Left out for want of a trial to score: {counted(unscored, 'participant')}.")
        return lines

    def _describe_models(self) -> list[str]:
        usual = "" if self.settings.models else ", the usual ones for such a table"
        lines = [
            f"Models: {', '.join(model.name for model in self.models)}{usual}, on "
            f"{self.settings.blocks_in_words()}."
        ]
        for model in self.models:
            if model.fixed:
                values = ", ".join(f"{name} = {value:g}" for name, value in model.fixed.items())
                lines.append(f"{model.name} has {values}.")
            lacking = [
                model.learner.needs - run.shown for run in self.runs if model.learner.needs - run.shown
            ]
            if lacking:
                need = NEEDS[min(lacking[0])]
                lines.append(
                    f"{model.name} is not fitted to {counted(len(lacking), 'participant')} without {need}."
                )
        return lines


def select(trials: pd.DataFrame, settings: Settings) -> Selection:
    """Apply the settings to a table from `read_trials` or `simulate`. Refuses a model that cannot apply."""
    trials = trials.assign(excluded=_exclusions(trials, settings))
    if len(trials) and _in_blocks(trials, settings).empty and (trials["excluded"] == "").any():
        first, last = trials["block"].min(), trials["block"].max()
        raise PolyarmError(
            f"Blocks {settings.blocks} are to be fitted, but the table has "
            f"{f'only block {first}' if first == last else f'blocks {first} to {last}'}; name other blocks, "
            "or all."
        )
    runs = pack_runs(_in_blocks(trials[trials["excluded"] == ""], settings), trials)
    models = make_models(settings.models or _usual_models(trials, runs), settings)
    return _checked(Selection(settings, trials, runs, models))


def _checked(selection: Selection) -> Selection:
    if selection.runs:
        for model in selection.models:
            model.learner.require(set().union(*(run.shown for run in selection.runs)), "this table")
    return selection


def _sharing_constants(model: Model, other: Model) -> Model:
    return model.fixing({name: other.fixed[name] for name in model.learner.constants if name in other.fixed})


def _usual_models(trials: pd.DataFrame, runs: list[Run]) -> list[str]:
    if choice_rule(trials) == "subset":
        return ["pg", "rw"]
    if any("features" in run.shown for run in runs):
        return ["rw", "decay", "lms", "lms-delta", "lms-decay"]
    return ["rw", "decay", "pg"]


def _in_blocks(trials: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    within = [trials["block"].between(first, last) for first, last in settings.block_ranges()]
    return trials[pd.concat(within, axis=1).any(axis=1)] if within else trials


def _exclusions(trials: pd.DataFrame, settings: Settings) -> pd.Series:
    def mean_of_participant(column: str) -> pd.Series:
        return trials.groupby("participant")[column].transform("mean")

    excluded = trials["excluded"]
    ruled = trials["overruled"] != 1 if "overruled" in trials else True
    if "clicks" in trials:
        low_effort = mean_of_participant("clicks") < settings.min_clicks_per_trial
        excluded = excluded.mask((excluded == "") & ruled & low_effort, "low_effort")
    absent = mean_of_participant("timed_out") > settings.max_timeout_share
    return excluded.mask((excluded == "") & ruled & absent, "timeouts")
