"""Sentences on an analysis's effects, null results and model search."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ..design.formulas import derivation
from .analysing import Analysed
from .effect_sentences import contrast_sentences, effect_sentences, without_guessers
from .presentation.parts import counted, listing
from .winner import margins

MOST_NULLS_IN_WORDS, MOST_NULLS = 3, 12


def findings(analysed: Analysed) -> list[str]:
    """Return sentences on the winner's margin, the search, the effects and their checks."""
    found = [*(margins(analysed) if analysed.pooled else ()), *search_sentences(analysed)]
    if (pooled := analysed.pooled) and (len(pooled.effects) or len(pooled.contrasts)):
        return [*found, *_shown(analysed), *_untested(analysed), *_not_asked(analysed)]
    return found


def search_sentences(analysed: Analysed) -> Iterator[str]:
    """Yield sentences on the search's best model, and on how much it leaves unexplained."""
    if not (searched := analysed.searched):
        return
    count, close = searched.steps["model"].nunique(), list(searched.close)
    others = f", but not clearly better than {listing(close[:3], 'or')}" if close else ""
    yield f"Of the {count:,} models that the search tried, the data support {searched.best} best{others}."
    if failed := searched.steps["model"][searched.steps["log_evidence"].isna()].nunique():
        yield f"The fits of {failed:,} did not converge, and were passed over."
    explained, missed, low, high, is_clear = analysed.misses
    gains = f"It raises the log likelihood of a choice {explained:.3f} above chance"
    size = f"{missed:z.4f}" + (f", 95% interval {low:.4f} to {high:.4f}" if pd.notna(low) else "")
    if is_clear:
        yield f"{gains}, and misses something: a regression on past choices and rewards adds {size}."
    else:
        yield (
            f"{gains}. A regression on past choices and rewards is not shown to add to that "
            f"({size.replace('-', '−')}), though the model may miss other things."
        )


def _untested(analysed: Analysed) -> Iterator[str]:
    """Yield a sentence for each formula that the best-supported model does not test.

    A formula names a parameter, which that model may not have.
    """
    assert analysed.pooled
    best = next(model for model in analysed.selection.models if model.name == analysed.pooled.best)
    for formula in analysed.selection.settings.formulas:
        for target in formula.parameters:
            owner, _, name = target.rpartition(".")
            heirs = best.learner.standing_for(name)
            terms = [set(map(frozenset, best.formulas.get(heir, ()))) for heir in heirs]
            is_followed = all(len(heir_terms) >= len(formula.terms) for heir_terms in terms)
            if not (is_followed and set(heirs) <= set(best.free)) or owner not in ("", best.name):
                yield (
                    f"The formula for {target} is not tested under {best.name}. To test "
                    f"it there, write it for one of {', '.join(best.free) or 'another learner'}."
                )


def _shown(analysed: Analysed) -> list[str]:
    pooled = analysed.pooled
    assert pooled
    rows, name = pooled.effects[pooled.effects["model"] == pooled.best], pooled.best
    if len(rows) and rows["mean"].isna().all():
        return [
            f"No effect is stated, as the sampling of {name}, the best-supported learner, did not converge."
        ]
    judged = [*effect_sentences(analysed), *contrast_sentences(analysed)]
    shown = [sentence for sentence, row in judged if row.stated]
    doubted = [sentence for sentence, row in judged if row.stands_out and not row.stated]
    if not (len(rows) or shown or doubted):
        return (
            [] if pooled.effects.empty else [f"No effect is stated, as {name} is the best-supported learner."]
        )
    if any(row.explained_by for _, row in judged):
        doubted.append(
            "A rival explanation need not be the true one. To see which the data support, fit it or search."
        )
    hierarchy = next(candidate for candidate, _ in pooled.sampled if candidate.model.name == pooled.best)
    basis = f"under {name}, among {counted(len(hierarchy.histories), 'participant')}"
    nulls = [(sentence, row) for sentence, row in judged if not row.stands_out]
    told = [sentence for sentence, _ in nulls]
    if len(nulls) > MOST_NULLS_IN_WORDS:
        briefly = "; ".join(_in_brief(row) for _, row in nulls[:MOST_NULLS])
        told = [f"Also tested, and not found, with 95% intervals: {briefly}."]
        told += [f"{len(nulls) - MOST_NULLS:,} more are in effects.csv."] * (len(nulls) > MOST_NULLS)
    if not shown:
        return [f"No effect is shown, {basis}.", *doubted, *told]
    return [*shown, f"That is {basis}. {_survived(analysed)}", *_unsteady(pooled.robustness), *doubted, *told]


def _unsteady(robustness: pd.DataFrame) -> Iterator[str]:
    """Yield a warning for each finding whose sign is robust but whose size is not.

    The size is not robust if the interval of a refit does not overlap the reported interval.
    """
    for finding, rows in robustness.groupby("finding", sort=False):
        reported = rows.iloc[0]
        apart = rows[(rows["low"] > reported["high"]) | (rows["high"] < reported["low"])]
        if len(apart) and (rows["holds"] == 1).all():
            sizes = f"{reported['mean']:+.2g} as reported, and {apart['mean'].iloc[0]:+.2g}".replace("-", "−")
            yield (
                f"The size of the effect “{finding}” is not robust. In the table of robustness it is {sizes} "
                f"in the row “{apart['analysis'].iloc[0]}”, and their intervals do not overlap."
            )


def _in_brief(row: Any) -> str:
    name = f"{row.effect} on {row.parameter}" if hasattr(row, "effect") else f"{row.first} − {row.second}"
    numbers = f"{row.difference:+.2g}, {row.difference_low:+.2g} to {row.difference_high:+.2g}"
    return f"{name} ({numbers.replace('-', '−')})"


def _not_asked(analysed: Analysed) -> Iterator[str]:
    """Yield a sentence on the differences that the design suggests but the best model omits."""
    from .pooling.effects import effects_of  # slow to import

    assert analysed.pooled
    hierarchy = next(
        (
            candidate
            for candidate, _ in analysed.pooled.sampled
            if candidate.model.name == analysed.pooled.best
        ),
        None,
    )
    if not hierarchy:
        return
    model, rows, untested = hierarchy.model, analysed.selection.fitted, []
    of_design = (
        name for name in rows.filter(["block_type"]) if rows.groupby("participant")[name].nunique().max() > 1
    )
    for column in dict.fromkeys([*model.within, *of_design]):
        if same := [
            name for name in model.free if not any(column in term for term in model.within_terms(name))
        ]:
            untested.append(f"whether {listing(same, 'or')} differs by {column}")
    tested = {
        (effect.coordinate.parameter, effect.coordinate.term, hierarchy.term_of(effect.predictor))
        for effect in effects_of(hierarchy)
    }
    for column in hierarchy.between:
        lacking = (
            coordinate
            for coordinate in hierarchy.coordinates
            if (coordinate.parameter, coordinate.term, (column,)) not in tested
        )
        names = [
            f"the change in {coordinate.parameter} with {listing(coordinate.term)}"
            if coordinate.term
            else coordinate.parameter
            for coordinate in lacking
        ]
        if names and not derivation(column)[0]:
            untested.append(f"whether {column} goes with {listing(list(dict.fromkeys(names)), 'or')}")
    if untested:
        yield f"Not tested: {'; '.join(untested)}."


def _survived(analysed: Analysed) -> str:
    assert analysed.pooled and analysed.pooled.rivals
    guessers, count = analysed.pooled.rivals.guessers, len(analysed.pooled.rivals.parts)
    parts = (
        f", and against {counted(count, 'further mechanism')} that might have explained it" if count else ""
    )
    return f"It also holds{without_guessers(guessers)} when every parameter may differ{parts}."
