"""What to fit: the caller's options, with the study's `[analysis]` for whatever they leave open."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from ...design.analysis import Analysis, block_ranges
from ...design.formulas import Formula, Variant, derivation, parse_formula, parse_variant
from ...design.schema import Design
from ...errors import Option, PolyarmError
from ...learners import Learner, find_learner, learner_names
from ...learners.finding import ALIASES
from ..options import Fitting, Modelling
from ..study_options import with_study

NO_RULES = Analysis()


@dataclass(frozen=True)
class FitSettings:
    asked: Fitting
    design: Design | None = None
    """The study, whose constants and exclusion rules apply."""
    allow_files: bool = False
    """Whether a model may be a file of code. Never for a name that came over the web."""

    @classmethod
    def of(cls, asked: Modelling, design: Design | None = None, allow_files: bool = False) -> Self:
        return cls(with_study(asked, design), design, allow_files)

    def asking(self, **changes: Any) -> Self:
        """Return a copy with these options changed."""
        return replace(self, asked=self.asked.model_copy(update=changes))

    @property
    def rules(self) -> Analysis:
        """Return the study's [analysis], with its exclusion rules, or the defaults without a study."""
        return self.design.analysis if self.design else NO_RULES

    @cached_property
    def learners(self) -> list[Learner]:
        """Return the named learners, followed by the variants."""
        learners: list[Learner] = []
        for learner in map(self.learner_named, self.asked.models):
            learners += [] if any(map(learner.is_same, learners)) else [learner]
        for variant in self.variants:
            taken = {*learner_names(), *ALIASES, *(other.name.lower() for other in learners)}
            if variant.name.lower() in taken:
                raise PolyarmError(
                    Option("variant", value=f"{variant.name}: …"),
                    ": another model has that name; give it another.",
                )
            learners.append(replace(self.learner_named(variant.model), label=variant.name))
        return learners

    @cached_property
    def variants(self) -> list[Variant]:
        return [parse_variant(text) for text in self.asked.variant]

    @property
    def fixed(self) -> dict[str, float]:
        """Return the values that the user fixed, including the variants' own."""
        return self.asked.fix | {
            name: value for variant in self.variants for name, value in variant.fixed.items()
        }

    @property
    def formula_texts(self) -> list[str]:
        return [*self.asked.formula, *(text for variant in self.variants for text in variant.formulas)]

    def learner_named(self, name: str) -> Learner:
        return find_learner(name, allow_files=self.allow_files)

    @cached_property
    def formulas(self) -> list[Formula]:
        return [parse_formula(text) for text in self.formula_texts]

    @property
    def variables(self) -> list[str]:
        """Return the columns that the analysis reads, so that the table reader need not ask about them."""
        in_formulas = (
            name
            for formula in self.formulas
            for column in formula.columns
            for name in (column, derivation(column)[1])
        )
        read = (name for learner in self.learners for name in learner.variables)
        return [*self.asked.effects, *self.asked.score, *in_formulas, *read]

    @property
    def in_full(self) -> Fitting:
        """Return the options with the study's values written in, so later edits to it change nothing."""
        return self.asked.model_copy(
            update={"only_as_given": bool(self.design), "blocks": self.asked.blocks or "all"}
        )

    def design_of(self, condition: str) -> Design | None:
        """Return the study's design under a condition, or None if there is no study."""
        if self.design and condition in self.design.conditions:
            return self.design.under(condition)
        return self.design

    def time_limit_of(self, condition: str) -> float | None:
        """Return the time limit in seconds: 0 if there was none, and None if it is unknown."""
        if self.asked.time_limit_ms is not None:
            return self.asked.time_limit_ms / 1000
        return design.task.time_limit_s if (design := self.design_of(condition)) else None

    def blocks_in_words(self) -> str:
        blocks = self.asked.blocks
        return f"block{'s' * (not blocks.isdigit())} {blocks}" if block_ranges(blocks) else "all blocks"
