"""Each fitted model in the Methods: its equations, its sources, and what was estimated."""

import re
from collections.abc import Iterator
from types import ModuleType

from ...learners import Learner
from ...tasks.task import ChoiceRule
from ..fitting import Model, Selection
from ..fitting.summary import held_values
from ..presentation.parts import listing
from .parameters import in_words

CITATION = re.compile(r"\(([^()]*, \d{4}[^()]*)\)")
SYMBOLS = (
    "In the equations, z[i] is the logit of arm i, and p[i] its probability. c is the chosen arm, a[i] is 1 "
    "if arm i was chosen and else 0, and R is the reward. Values start at q0, and x += y adds y to x."
)
CHOICE_RULES = {
    "one": "The choice is a softmax over the arms on offer, p[i] = exp(z[i]) / Σ exp(z).",
    "subset": "The choice is a softmax over all subsets of the arms, each scored by the sum of its logits.",
}


def paragraphs(selection: Selection) -> Iterator[str]:
    """Yield a paragraph on the notation, and then a Methods paragraph for each model."""
    yield SYMBOLS
    for model in selection.models:
        sentences = [*_equations(model.learner, selection.choice_rule), _estimated(selection, model)]
        yield " ".join(sentences).replace("`", "")


def _equations(learner: Learner, rule: ChoiceRule) -> Iterator[str]:
    base = getattr(learner.equations, "TITLE", learner.base)
    yield f"Model {learner.name}. {base}{_sources(learner.equations)}:"
    yield f"{getattr(learner.equations, 'EQUATION', f'its equations are in the file {learner.base}.py')}."
    for part in learner.parts.values():
        yield f"With {part.TITLE}{_sources(part)}: {part.EQUATION}."
    if not learner.is_timed:
        yield CHOICE_RULES[rule]


def _sources(module: ModuleType) -> str:
    """Return the citations in the first line of a module's docstring, in parentheses."""
    cited = CITATION.findall((module.__doc__ or "").strip().partition("\n")[0])
    return f" ({'; '.join(cited)})" if cited else ""


def _estimated(selection: Selection, model: Model) -> str:
    def bounds(name: str) -> str:
        parameter, units = model.learner.declared[name], {-1: " divided by", 1: " times"}
        is_scaled = parameter.scaled_bounds and parameter.reward_power
        unit = f"{units[parameter.reward_power]} the SD of the rewards" if is_scaled else ""
        return f"{parameter.low:,.10g} to {parameter.high:,.10g}{unit}".replace("-", "−")

    free = [f"the {in_words(model, name)} from {bounds(name)}" for name in model.free]
    held = held_values(selection, model)
    estimated = f"We estimated {listing(free)}" if free else "Nothing was estimated"
    return f"{estimated}{f', with {listing(held)}' if held else ''}."
