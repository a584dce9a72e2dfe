"""A study's `[analysis]`: what is fitted, and the one rule of who is excluded."""

import re
from collections.abc import Iterator, Mapping
from math import nan
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from ..declaration import as_groups, read_groups
from ..errors import PolyarmError
from ..learners import find_learner, learner_names
from ..tasks.settings import Probability, Settings
from ..tasks.task import Task
from .formulas import parse_formula


def _as_typed(given: Any) -> Any:
    """Turn a TOML table such as `{ trial = [5, 6] }` into the command's texts, "trial=5" and "trial=6"."""
    if not isinstance(given, dict):
        return [given] if isinstance(given, str) else given
    several = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    return [f"{name}={value}" for name, values in several.items() for value in values]


Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
TypedPairs = Annotated[list[str], BeforeValidator(_as_typed)]


class QualityMeasures(NamedTuple):
    """The measures by which a run can be excluded. A measure that is not known is NaN."""

    clicks_per_trial: float = nan
    timeout_share: float = nan
    failed_attention_checks: float = nan
    fast_share: float = nan


class Analysis(Settings):
    models: list[str] = Field(["rw", "rw+repeat"], min_length=1, max_length=30, title="Learners to fit")
    """The learners to fit."""
    blocks: str = Field("", pattern=r"^(\d{1,4}(-\d{1,4})?(, ?\d{1,4}(-\d{1,4})?)*)?$", title="Blocks to fit")
    """The blocks to fit, as in "2-4", or "" for all."""
    by: str = Field("", max_length=40, title="Parameters differ by")
    """Fit separate parameters for each level of this column, such as "block_type"."""
    formula: Texts = Field([], max_length=30, title="Formulas")
    """Each lets a parameter follow columns, as in "alpha ~ block_type * score_worry"."""
    score: TypedPairs = Field([], max_length=30, title="Score only the choices with")
    """The choices that count toward the likelihood, as in "trial=5". Learning goes on in all."""
    prior: TypedPairs = Field([], max_length=30, title="Priors of the population's means")
    """A mean and an SD on the logit or log scale: "alpha=-1,0.5" centres the learning rate on 0.27."""
    constants: dict[str, float] = Field({}, max_length=100, title="Values that learners hold")
    """Values of the learners' constants, for fits, simulations and bots. A condition can have its own."""
    min_clicks_per_trial: float = Field(0, ge=0, le=100, title="Fewest clicks a trial")
    """A run with fewer is excluded as `low_effort`."""
    max_timeout_share: Probability = Field(1, title="Greatest share of missed trials")
    """A run with a greater share of time-outs is excluded as `timeouts`."""
    fast_ms: float = Field(150, ge=0, le=60_000, title="Too fast a choice, in milliseconds")
    """A choice that is quicker than this counts as too fast."""
    max_fast_share: Probability = Field(1, title="Greatest share of too fast choices")
    """A run with a greater share of such choices among its trials is excluded as `fast_responses`."""
    max_failed_attention_checks: int = Field(1, ge=0, le=100, title="Most failed attention checks")
    """A run that fails more is excluded as `inattentive`."""

    def exclusion(self, conduct: QualityMeasures) -> str:
        """Return the first reason to exclude a run with these measures, or "" if there is none."""
        if conduct.clicks_per_trial < self.min_clicks_per_trial:
            return "low_effort"
        if conduct.timeout_share > self.max_timeout_share:
            return "timeouts"
        if conduct.failed_attention_checks > self.max_failed_attention_checks:
            return "inattentive"
        if conduct.fast_share > self.max_fast_share:
            return "fast_responses"
        return ""


def block_ranges(blocks: str) -> list[tuple[int, int]]:
    """Parse a text such as "1,3-4" into each range's first and last block. "all" gives no ranges."""
    if blocks.strip().lower() in ("", "all"):
        return []
    ranges = []
    for part in blocks.split(","):
        ends = re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", part)
        if not ends or int(ends[1]) > int(ends[2] or ends[1]):
            raise PolyarmError(f'The blocks are given as "{blocks}"; write 2-4, or 1,3, or all.')
        ranges.append((int(ends[1]), int(ends[2] or ends[1])))
    return ranges


def read_priors(given: Any) -> dict[str, tuple[float, float]]:
    """Return each parameter's prior mean and SD, from texts such as "alpha=-1,0.5" or a dictionary."""
    priors = {}
    for name, parts in as_groups(given).items():
        try:
            mean, sd = map(float, ",".join(parts).split(","))
        except ValueError:
            mean = sd = nan
        if not (abs(mean) < 1e6 and 1e-6 <= sd < 1e6):
            raise PolyarmError(
                f"The prior of {name[:40]} needs a mean and an SD above 0, as in {name[:40]}=-1,0.5."
            )
        priors[name] = mean, sd
    return priors


def known_constants() -> set[str]:
    return {name for learner in learner_names() for name in find_learner(learner).constants}


def analysis_mistakes(analysis: Analysis, tasks: Mapping[str, Task], provided: set[str]) -> Iterator[str]:
    """Yield a message for each setting of `[analysis]` that cannot apply to the study's tasks.

    A learner need only suit one of the conditions.
    """
    for model in analysis.models:
        try:
            find_learner(model).require(provided, "this task")
        except PolyarmError as error:
            yield f"analysis.models: {error}"
    try:
        first = min((first for first, _ in block_ranges(analysis.blocks)), default=1)
    except PolyarmError as error:
        yield f"analysis.blocks: {error}"
    else:
        if first > (fewest := min(task.n_blocks for task in tasks.values())):
            yield (
                f'analysis.blocks is "{analysis.blocks}", but task.blocks is {fewest}; '
                'give blocks that are played, or "" for all.'
            )
    checks: dict[str, Any] = {"formula": parse_formula, "score": lambda text: read_groups([text])}
    for setting, check in checks.items():
        for text in getattr(analysis, setting):
            try:
                check(text)
            except PolyarmError as error:
                yield f"analysis.{setting}: {error}"
    try:
        read_priors(analysis.prior)
    except PolyarmError as error:
        yield f"analysis.prior: {error}"
    columns = [
        "block",
        *(column.name for task in tasks.values() for column in task.columns() if column.type == "string"),
    ]
    if analysis.by and analysis.by not in columns:
        yield f'analysis.by is "{analysis.by}"; give one of {", ".join(dict.fromkeys(columns))}, or "".'
