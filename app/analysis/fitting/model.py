"""A learner as it is fitted: some of its values are fixed, and the rest are free or follow a formula."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...design.analysis import known_constants
from ...design.formulas import Term
from ...errors import Option, PolyarmError
from ...learners import Learner, find_learner
from ...learners.contract import Floats
from ...learners.finding import conflicts
from .settings import FitSettings
from .terms import Cells, Predictor, crossed
from .units import Units

Sources = Mapping[str, str | float]
"""For each parameter: its name in a simpler model, or the value that gives that model."""
MOST_LEFT_OUT_IN_TURN = 3
"""With more optional parts, leaving each out in turn takes too many fits, so each is fitted alone."""
MOST_COMPILED_APART = 2
"""If a model has more optional parts than this, the models nested in it share one compiled loop."""


def parameter_of(coefficient: str) -> str:
    """Return a coefficient's parameter: `alpha` for level `alpha[stable]` or slope `alpha:trial`."""
    return re.split(r"[\[:]", coefficient)[0]


@dataclass(frozen=True)
class Model:
    learner: Learner
    fixed: Mapping[str, float] = field(default_factory=dict)
    """The values that the user has fixed: parameters, or single coefficients of their formulas."""
    freed: frozenset[str] = frozenset()
    """Constants that are fitted."""
    formulas: Mapping[str, tuple[Term, ...]] = field(default_factory=dict)
    within: Mapping[str, Predictor] = field(default_factory=dict)
    """The columns of the formulas that change within a person. The others have effects between people."""
    by: str = ""
    """A factor for each of whose levels the results have a row."""

    @property
    def name(self) -> str:
        return self.learner.name

    @cached_property
    def estimated(self) -> list[str]:
        """Return the parameters that are not held at one value. Some coefficients may still be fixed."""
        fitted = self.learner.parameters.keys() | self.freed | self.learner.united("FREES")
        # Beside a fixed slope, a parameter's bare name stands for its intercept.
        held = self.fixed.keys() - {parameter_of(name) for name in self.fixed if name != parameter_of(name)}
        return [name for name in self.learner.declared if name in fitted and name not in held]

    @cached_property
    def free(self) -> list[str]:
        """Return the parameters that have at least one coefficient to fit."""
        return [name for name in self.estimated if set(self.coefficients_of(name)) - self.fixed.keys()]

    @property
    def columns(self) -> list[str]:
        """Return the names of the columns that hold the model's estimates in a table of results."""
        if self.by:
            return self.free
        return [
            column for name in self.free for column in self.coefficients_of(name) if column not in self.fixed
        ]

    def held(self, units: Units) -> dict[str, float]:
        """Return the value of every parameter and constant that is not estimated."""
        values = {**units.constants(self.learner), **self.fixed}
        return {name: values[name] for name in self.learner.declared if name not in self.estimated}

    def within_terms(self, parameter: str) -> list[Term]:
        """Return the distinct within-person parts of the terms of a parameter's formula."""
        parts = (self.within_part(term) for term in self.formulas.get(parameter, ()))
        return list(dict.fromkeys(filter(None, parts)))

    def within_part(self, term: Term) -> Term:
        """Return the columns of a term that change within a person."""
        return tuple(column for column in self.within if column in term)

    def factor_of(self, parameter: str) -> Predictor | None:
        """Return the factor, if the parameter varies within a person by one factor and nothing else.

        Each level of that factor then has a value of its own.
        """
        columns = [column for term in self.within_terms(parameter) for column in term]
        return self.within[columns[0]] if len(columns) == 1 and self.within[columns[0]].levels else None

    def contrasts(self, term: Term, cells: Cells) -> dict[tuple[str, ...], Floats]:
        """Return a within-person term's design columns over the cells, keyed by contrast names."""
        return crossed([self.within[column].contrasts(cells) for column in term])

    def coefficients_of(self, parameter: str) -> list[str]:
        """Return the names of a parameter's coefficients, as in `fits.csv`."""
        if factor := self.factor_of(parameter):
            return [f"{parameter}[{level}]" for level in factor.levels]
        no_cells = {name: predictor.no_values() for name, predictor in self.within.items()}
        slopes = (names for term in self.within_terms(parameter) for names in self.contrasts(term, no_cells))
        return [parameter, *(":".join([parameter, *names]) for names in slopes)]

    @cached_property
    def varies(self) -> bool:
        """Return whether any estimated parameter varies within a person."""
        return any(map(self.within_terms, self.estimated))

    @cached_property
    def key(self) -> object:
        """Return a key that is equal for models whose separate fits are the same."""
        terms = frozenset((name, term) for name in self.estimated for term in self.within_terms(name))
        return self.learner.plain, frozenset(self.fixed.items()), self.freed, terms

    def constant(self) -> "Model":
        """Return the model without its formulas, so that each parameter is the same on every trial."""
        fixed = {name: value for name, value in self.fixed.items() if name in self.learner.declared}
        return Model(self.learner, fixed, self.freed)

    def carried_to(self, learner: Learner) -> "Model":
        """Return a model of another learner, with this model's fixed values, freed names and formulas."""
        heirs = {name: learner.standing_for(name) for name in self.learner.gathered("PARAMETERS")}

        def carried(name: str) -> list[str]:
            parameter = parameter_of(name)
            found = heirs[parameter] if heirs[parameter][0] in learner.declared else []
            return [heir + name.removeprefix(parameter) for heir in found]

        return replace(
            self,
            learner=learner,
            fixed={heir: value for name, value in self.fixed.items() for heir in carried(name)},
            freed=frozenset(heir for name in self.freed for heir in carried(name)),
            formulas={heir: terms for name, terms in self.formulas.items() for heir in carried(name)},
        )

    def simpler_models(self, others: Sequence["Model"] = ()) -> Iterator[tuple["Model", Sources]]:
        """Yield the models nested in this one, including any among `others`, with their `Sources`.

        This model must fit no worse than any of them.
        """
        if self.varies:
            yield self.constant(), {}
        for name in sorted(self.freed):
            yield replace(self, freed=self.freed - {name}), {}
        learner = self.learner
        optional = [name for name, part in learner.parts.items() if hasattr(part, "NO_EFFECT")]
        dropped = [{name} for name in optional]
        if len(optional) > MOST_LEFT_OUT_IN_TURN:
            dropped = [dropped[-1], *(set(optional) - left_out for left_out in dropped)]
            alike = (
                other.learner.parts.keys() for other in others if other.learner.equations is learner.equations
            )
            dropped += [set(learner.parts.keys() - parts) for parts in alike if parts < learner.parts.keys()]
        if len(optional) > MOST_COMPILED_APART:
            learner = replace(learner, compiled_with=learner.compiled_with or tuple(learner.parts))
        for names in (left_out for left_out in dropped if left_out <= set(optional)):
            sources = {name: value for part in names for name, value in learner.parts[part].NO_EFFECT.items()}
            yield self.reduced_to(learner.with_parts(learner.parts.keys() - names), sources)
        for name, sources in getattr(learner.equations, "CONTAINS", {}).items():
            simpler = replace(find_learner(name), spreads=learner.spreads)
            simpler = simpler.with_parts([*simpler.parts, *learner.parts])
            if not any(conflicts(simpler)):
                yield self.reduced_to(simpler, sources)

    def reduced_to(self, simpler: Learner, sources: Sources) -> tuple["Model", Sources]:
        """Return a model of a nested learner with this model's settings, and `sources` unchanged."""
        theirs = {
            name: sources.get(name, name) for name in self.learner.declared if name not in sources.values()
        }
        shared = {name: str(other) for name, other in theirs.items() if other in simpler.declared}
        fixed = {shared[name]: value for name, value in self.fixed.items() if name in shared}
        freed = frozenset(shared[name] for name in self.freed & shared.keys())
        formulas = {shared[name]: terms for name, terms in self.formulas.items() if name in shared}
        return replace(self, learner=simpler, fixed=fixed, freed=freed, formulas=formulas), sources


def make_models(learners: Sequence[Learner], settings: FitSettings) -> list[Model]:
    """Return a model for each learner, with its fixed and freed values but no formulas yet."""
    asked = settings.asked
    if len({learner.name for learner in learners}) < len(learners):
        raise PolyarmError(f"Two files among {', '.join(asked.models)} have the same name; rename one.")
    fixed: dict[Learner, dict[str, float]] = {learner: {} for learner in learners}
    freed: dict[Learner, set[str]] = {learner: set() for learner in learners}
    for target in asked.free:
        for learner, name in owners(Option("free", value=target), target, learners, settings):
            freed[learner] |= {name} & learner.constants.keys()
    # A learner's own value wins over one for all, in whichever order they were given.
    for target in sorted(settings.fixed, key=lambda target: "." in parameter_of(target)):
        value = settings.fixed[target]
        for learner, name in owners(Option("fix", target, f"{value:g}"), target, learners, settings):
            if name in learner.united("FREES"):
                raise PolyarmError(
                    Option("fix", target, f"{value:g}"),
                    f": {learner.name} fits {name}. Leave out the part that does, or name the model whose "
                    f"{name} is to be fixed, as in {learner.root}.{name}.",
                )
            if name in freed[learner]:
                raise PolyarmError(f"{learner.name}.{name} is both fixed and freed; drop one of the two.")
            if ":" not in name.partition("[")[0]:
                learner.check_values({parameter_of(name): value})
            fixed[learner][name] = value
    return [Model(learner, fixed[learner], frozenset(freed[learner])) for learner in learners]


def owners(
    option: Option, target: str, learners: Sequence[Learner], settings: FitSettings
) -> list[tuple[Learner, str]]:
    """Return the learners that a target such as `rw.alpha` applies to, each with the bare name."""
    owner, _, parameter = parameter_of(target).rpartition(".")
    name = target.removeprefix(f"{owner}.")
    if owner:
        labelled = [learner for learner in learners if learner.name == owner]
        learners = labelled or [
            learner for learner in learners if learner.is_same(settings.learner_named(owner))
        ]
        if not learners:
            raise PolyarmError(
                option, f": {owner} is not among the models; add it to ", Option("models"), "."
            )
    # Two rates inherit the formula or the prior of the one that they replace, but not a fixed value.
    inherits = option.name in ("formula", "prior")
    heirs = {learner: learner.standing_for(parameter) if inherits else [parameter] for learner in learners}
    found = [learner for learner in learners if heirs[learner][0] in learner.declared]
    # A constant is a fact about the study, so its bare name stands for that of every learner that has it.
    if not found and (owner or option.name != "fix" or name not in known_constants()):
        known = (
            ", ".join(dict.fromkeys(declared for learner in learners for declared in learner.declared))
            or "none"
        )
        raise PolyarmError(option, f': there is no parameter "{parameter}"; there are {known}.')
    is_ambiguous = len({learner.root for learner in found}) > 1 and option.name in ("fix", "free")
    if is_ambiguous and any(parameter in learner.parameters for learner in found):
        cures = " or ".join(f"{learner.name}.{name}" for learner in found)
        raise PolyarmError(option, f": several models have {parameter}; write {cures}.")
    return [(learner, heir + name.removeprefix(parameter)) for learner in found for heir in heirs[learner]]
