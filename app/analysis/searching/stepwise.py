"""Searching the combinations of parts, one step at a time, by the evidence of a hierarchical fit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...errors import Option, PolyarmError
from ...learners import Learner, find_learner
from ...learners.finding import conflicts, further_parts
from ...learners.part_names import family_of, part_named
from ...progress import Progress, equal_stages, no_progress, stage
from ..fitting import Model, Selection
from ..fitting.comparison import explaining_most
from ..parallel import ALL_CORES, Workers
from ..pooling.members import MIN_PARTICIPANTS, hierarchy_of, pooled_people
from ..pooling.variational import FOR_EVIDENCE, QuickFit, quick_fit

PRICE = 2.0
"""The gain in log evidence that a part must bring, since a dozen are tried at each step."""
MAX_STEPS, MOST_SWAPPED_IN = 12, 3
Parts = frozenset[str]


class Searched(NamedTuple):
    selection: Selection
    """The selection, with the best model added to its models."""
    best: str
    steps: pd.DataFrame
    """The table of `search.csv`."""
    close: Sequence[str]
    """Other models that the data support about as well."""


class _Tried(NamedTuple):
    model: Model
    fit: QuickFit
    log_evidence: float

    @property
    def score(self) -> float:
        """Return the log evidence, less a penalty for each part."""
        return self.log_evidence - PRICE * len(self.model.learner.parts)


def search(selection: Selection, workers: Workers = ALL_CORES, progress: Progress = no_progress) -> Searched:
    """Search from the delta rule, and from each other learner that was asked for by name."""
    if (count := len(pooled_people(selection))) < MIN_PARTICIPANTS:
        raise PolyarmError(
            Option("search"),
            f" makes hierarchical fits, so it needs {MIN_PARTICIPANTS} or more; there are {count}.",
        )
    rows: list[dict[str, Any]] = []
    tried: list[_Tried] = []
    starts = _starts(selection)
    for start, its_progress in zip(starts, equal_stages(progress, len(starts)), strict=True):
        tried += _climb(selection, start, rows, workers, its_progress)
    best = max(tried, key=lambda attempt: attempt.score)
    if best.log_evidence == -np.inf:
        raise PolyarmError(Option("search"), ": no model's fit converged on this table.")
    close = [
        attempt.model.name for attempt in tried if attempt is not best and attempt.score > best.score - PRICE
    ]
    found = replace(best.model, learner=replace(best.model.learner, compiled_with=()))
    if same := [model for model in selection.models if model.key == found.key and not model.learner.label]:
        return Searched(selection, same[0].name, pd.DataFrame(rows), close)
    if any(model.name == found.name for model in selection.models):  # with other values or formulas
        found = replace(found, learner=replace(found.learner, label="found by search"))
    selection = replace(selection.serving(found.learner), models=[*selection.models, found])
    return Searched(selection, found.name, pd.DataFrame(rows), close)


def _starts(selection: Selection) -> list[Model]:
    """Return the models that the search starts from.

    Each has only the parts that it needs to score the same data as the others, such as response times.
    """
    most = explaining_most(model.learner.also_explains for model in selection.models)
    alike = [model for model in selection.models if model.learner.also_explains == most]
    rule = [name for name in alike[0].learner.parts if _scores_more(name)]
    named = [model for model in selection.models if selection.settings.learners and not model.learner.label]
    named = [model for model in named if model.learner.root == "rw" or _serves_all(selection, model.learner)]
    delta_rule = next(
        (model for model in selection.models if model.learner.root == "rw" and not model.learner.label), None
    )
    plain = [delta_rule or Model(find_learner("rw")), *named]
    plain = [model for model in plain if _can_score(model.learner.with_parts(rule), most)] or alike[:1]
    starts: dict[str, Model] = {}
    for model in plain:
        bare = selection.with_parts(model, rule)
        if bare.free:
            starts.setdefault(model.learner.root, bare)
    return list(starts.values())


def _scores_more(part: str) -> bool:
    return hasattr(part_named(part), "decide") or hasattr(part_named(part), "expected_rating")


def _can_score(learner: Learner, explained: str) -> bool:
    return learner.also_explains == explained and not any(conflicts(learner))


def _serves_all(selection: Selection, learner: Learner) -> bool:
    return all(learner.needs <= history.provides for history in selection.histories)


def _climb(
    selection: Selection, start: Model, rows: list[dict[str, Any]], workers: Workers, progress: Progress
) -> list[_Tried]:
    """Add, drop or swap one part at a time until no change helps. Return the models tried.

    Each model that is tried adds a row to `rows`.
    """
    kept = frozenset(start.learner.parts)
    served = [history.provides for history in selection.histories if start.learner.needs <= history.provides]
    names = further_parts(start.learner, frozenset.intersection(*served))
    names = [
        name for name in names if not _scores_more(name) and getattr(part_named(name), "IS_SEARCHED", True)
    ]
    shared = (*kept, *names)
    selection = selection.serving(start.learner.with_parts(shared))
    attempt = partial(_attempt, selection, start, shared)
    tried, current = {kept: attempt(None, kept)}, kept
    rows.append(_row(0, tried[kept], tried[kept], is_taken=True))

    def ranked(moves: Iterable[Parts], its_progress: Progress) -> list[Parts]:
        possible = [parts for parts in moves if not any(conflicts(start.learner.with_parts(parts)))]
        new = [parts for parts in possible if parts not in tried]
        tried.update(
            zip(new, workers.map(partial(attempt, tried[current].fit), new, its_progress), strict=True)
        )
        return sorted(possible, key=lambda parts: -tried[parts].score)

    for step in range(1, MAX_STEPS + 1):
        first, second = equal_stages(stage(progress, 1 - 0.7 ** (step - 1), 1 - 0.7**step), 2)
        nearby = ranked([current, *(current ^ {name} for name in names)], first)
        if nearby[0] == current:
            # A part that mimics the true one can be found first, and then leave it too little to gain.
            promising = set().union(*[parts for parts in nearby if parts > current][:MOST_SWAPPED_IN])
            swaps = [
                current - {old} | {new}
                for old, new in product(
                    sorted(current - kept), (name for name in names if name not in current)
                )
                if new in promising or family_of(new) == family_of(old) or current | {new} not in tried
            ]
            nearby = ranked([*nearby, *swaps], second)
        rows += [
            _row(step, tried[parts], tried[current], parts == nearby[0])
            for parts in nearby
            if parts != current
        ]
        if nearby[0] == current:
            break
        current = nearby[0]
    return list(tried.values())


def _attempt(
    selection: Selection, start: Model, shared: tuple[str, ...], near: QuickFit | None, parts: Parts
) -> _Tried:
    model = selection.with_parts(start, parts, shared)
    fit = quick_fit(hierarchy_of(selection, model), near.people if near else {}, FOR_EVIDENCE)
    evidence = fit.log_evidence() if fit.has_converged else np.nan
    return _Tried(model, fit, evidence if np.isfinite(evidence) else -np.inf)


def _row(step: int, tried: _Tried, before: _Tried, is_taken: bool) -> dict[str, Any]:
    now, earlier = tried.model.learner.parts, before.model.learner.parts
    evidence = tried.log_evidence if tried.log_evidence > -np.inf else np.nan
    return {
        "step": step,
        "model": tried.model.name,
        "added": " ".join(name for name in now if name not in earlier),
        "dropped": " ".join(name for name in earlier if name not in now),
        "log_evidence": evidence,
        "gain": evidence - before.log_evidence if step else np.nan,
        "taken": int(is_taken),
    }
