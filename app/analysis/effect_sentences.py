"""A plain sentence for each effect and contrast of the best-supported model."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..design.formulas import derivation
from ..learners.part_names import part_named
from .analysing import Analysed
from .fitting import Model
from .fitting.scales import EXPONENTIAL, LOGISTIC
from .order import order_warning
from .presentation.parts import in_condition, listing

if TYPE_CHECKING:
    from .pooling.effects import Effect
    from .pooling.hierarchy import Hierarchy

SCALES = {LOGISTIC: "logit", EXPONENTIAL: "log"}


def without_guessers(guessers: tuple[str, ...]) -> str:
    """Return a clause that says how many participants at chance were left out, or "" if none."""
    who = "one who does" if len(guessers) == 1 else f"{len(guessers):,} who do"
    return f", without the {who} not beat chance," if guessers else ""


def _why_not_stated(analysed: Analysed, row: Any) -> str:
    from .pooling.findings import OTHER_PARAMETERS  # slow to import

    assert analysed.pooled and analysed.pooled.rivals
    guessers = without_guessers(analysed.pooled.rivals.guessers)
    if row.explained_by == OTHER_PARAMETERS:
        return f"it does not hold{guessers} when every other parameter may differ too"
    if row.explained_by:
        named = [
            " together with ".join(f"{part_named(part).TITLE} (+{part})" for part in rival.split("+"))
            for rival in row.explained_by.split(", ")
        ]
        return f"{listing(named, 'or')} could account for it"
    return f"it is not checked, because a refit with a rival explanation gave no answer ({row.not_checked})"


def effect_sentences(analysed: Analysed) -> Iterator[tuple[str, Any]]:
    """Yield a sentence for each effect of the best-supported model, with its `effects.csv` row."""
    from .pooling.effects import effects_of  # slow to import

    assert analysed.pooled
    table = analysed.pooled.effects.dropna(subset="mean")
    for hierarchy, _ in analysed.pooled.sampled:
        if hierarchy.model.name == analysed.pooled.best:
            effects = {(effect.name, effect.coordinate.parameter): effect for effect in effects_of(hierarchy)}
            for row in table[table["model"] == hierarchy.model.name].itertuples():
                effect = effects[row.effect, row.parameter]
                subject, words, where = _described(hierarchy, effect)
                is_interaction = len(effect.coordinate.term) + len(hierarchy.term_of(effect.predictor)) > 1
                scale = SCALES.get(hierarchy.scales[row.parameter].kind, "") if is_interaction else ""
                warnings = (
                    order_warning(analysed.selection.fitted, column, (levels[0], level))
                    for column, level in zip(effect.coordinate.term, effect.coordinate.at, strict=True)
                    if row.stands_out and (levels := hierarchy.levels_of(column))
                )
                yield (
                    _claim(analysed, row, subject, words, where, scale) + next(filter(None, warnings), ""),
                    row,
                )


def contrast_sentences(analysed: Analysed) -> Iterator[tuple[str, Any]]:
    """Yield a sentence for each contrast of the best-supported model, with its table row."""
    assert analysed.pooled
    model = next(
        candidate for candidate in analysed.selection.models if candidate.name == analysed.pooled.best
    )
    for row in analysed.pooled.contrasts[analysed.pooled.contrasts["model"] == model.name].itertuples():
        where = f"than the {meaning_of(model, row.second)}{in_condition(row.condition)}"
        yield _claim(analysed, row, meaning_of(model, row.first), ("higher", "lower"), where), row


def _claim(
    analysed: Analysed, row: Any, subject: str, words: tuple[str, str], where: str, scale: str = ""
) -> str:
    """Return the sentence that reports an effect or a contrast, with its size and interval.

    An interaction is tested on a `scale`, and in the parameter's own units may have the other sign.
    """
    numbers = in_own_units = row.difference, row.difference_low, row.difference_high
    opening, further = "The", ""
    if scale:
        numbers, opening = (row.mean, row.low, row.high), f"On the {scale} scale, the"
        further = f" In its own units, the changes differ by {_with_interval(in_own_units)}."
    size = _with_interval(numbers)
    if row.stated:
        return f"{opening} {subject} is {words[row.p_positive < 0.5]} {where} ({size}).{further}"
    why = ""
    if row.stands_out:
        why = f" That interval leaves out 0, but {_why_not_stated(analysed, row)}."
    elif numbers[1] > 0 or numbers[2] < 0:
        why = " That interval leaves out 0, but not once it is widened for the number of effects."
    return f"{opening} {subject} is not shown to be {' or '.join(words)} {where} ({size}).{why}"


def _with_interval(numbers: tuple[float, float, float]) -> str:
    return "{:+.3g}, 95% interval {:+.3g} to {:+.3g}".format(*numbers).replace("-", "−")


def meaning_of(model: Model, parameter: str) -> str:
    """Return a parameter's name in words, such as "learning rate"."""
    return model.learner.declared[parameter].meaning or parameter


def _described(hierarchy: "Hierarchy", effect: "Effect") -> tuple[str, tuple[str, str], str]:
    """Return an effect's subject, the words for its two directions, and its comparison."""
    parameter, columns, _, values = effect.coordinate
    comparisons = []
    for column, value in zip(columns, values, strict=True):
        predictor = hierarchy.model.within[column]
        comparisons.append(
            _comparison(column, predictor.levels[0] if predictor.levels else predictor.sd, value)
        )
    for column, name in zip(hierarchy.term_of(effect.predictor), effect.predictor.split(" × "), strict=False):
        levels = hierarchy.levels_of(column)
        base = levels[0] if levels else hierarchy.people[column].std()
        comparisons.append(_comparison(column, base, name.removeprefix(f"{column}=")))
    subject, *others = meaning_of(hierarchy.model, parameter), *comparisons
    if len(others) == 1:
        return subject, ("higher", "lower"), others[0][0]
    changes = " and ".join(change for _, change in others[:-1])
    return f"change in the {subject} {changes}", ("more positive", "more negative"), others[-1][0]


def _comparison(column: str, base: str | float, level: Any) -> tuple[str, str]:
    """Describe a predictor in two phrases: as a comparison, and as a change.

    `base` is the first level of a factor, or the SD of a numeric predictor.
    """
    kind, source = derivation(column)
    words = re.sub(r"^(score|answer|demographic|link)_(?=.)", "", source).replace("_", " ")
    words = {"": "", "lag": "the previous trial's ", "mean": "a person's mean "}[kind] + words
    if not isinstance(base, str):
        return f"for each SD ({base:.3g}) more of {words}", f"with {words}"
    change = f"from {base} to {level}"
    if column == "block_type":
        return f"in {level} blocks than in {base} blocks", f"{change} blocks"
    if column == "condition":
        return f"in {level} than in {base}", change
    return f"where {words} is {level} than where it is {base}", change
