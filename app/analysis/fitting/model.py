"""A learner as it is fitted: some of its values are fixed, and the rest are free."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...errors import PolyarmError
from ...learners import ADD_ONS, Learner, find_learner
from .settings import Settings

Sources = Mapping[str, str | float]
"""For each parameter: its name in a simpler model, or the value that gives that model."""


@dataclass(frozen=True)
class Model:
    learner: Learner
    fixed: Mapping[str, float]
    """Constants, and parameters that the user has fixed."""
    freed: Mapping[str, float]
    """Constants that are fitted, with the values that they would otherwise have."""

    @property
    def name(self) -> str:
        return self.learner.name

    @property
    def free(self) -> list[str]:
        return [name for name in self.learner.declared if name not in self.fixed]

    def fixing(self, values: Mapping[str, float]) -> "Model":
        freed = {name: value for name, value in self.freed.items() if name not in values}
        return Model(self.learner, {**self.fixed, **values}, freed)

    def simpler_models(self) -> Iterator[tuple["Model", Sources]]:
        """The models that this one contains, and so must fit no worse than."""
        for name, value in self.freed.items():
            yield self.fixing({name: value}), {}
        add_ons = self.learner.add_ons
        for add_on in add_ons:
            without = replace(self.learner, add_ons=tuple(each for each in add_ons if each != add_on))
            yield self._within(without, dict.fromkeys(ADD_ONS[add_on], 0))
        for name, sources in getattr(self.learner.equations, "CONTAINS", {}).items():
            yield self._within(replace(find_learner(name), add_ons=add_ons), sources)

    def _within(self, simpler: Learner, sources: Sources) -> tuple["Model", Sources]:
        def renamed(values: Mapping[str, float]) -> dict[str, float]:
            own = {name: value for name, value in values.items() if name not in sources.values()}
            theirs = {sources.get(name, name): value for name, value in own.items()}
            return {name: theirs[name] for name in simpler.declared if name in theirs}

        freed = renamed(self.freed)
        constants = {name: value for name, value in simpler.constants.items() if name not in freed}
        return Model(simpler, constants | renamed(self.fixed), freed), sources


def make_models(names: Sequence[str], settings: Settings) -> list[Model]:
    learners = list(dict.fromkeys(find_learner(name, allow_files=settings.allow_files) for name in names))
    if len({learner.name for learner in learners}) < len(learners):
        raise PolyarmError(f"Two files among {', '.join(names)} have the same name; rename one.")
    fixed: dict[Learner, dict[str, float]] = {
        learner: {name: settings.constants.get(name, value) for name, value in learner.constants.items()}
        for learner in learners
    }
    freed: dict[Learner, dict[str, float]] = {learner: {} for learner in learners}
    for target in settings.free:
        for learner, name in _find_owners(target, learners, settings, "--free"):
            if name in fixed[learner]:
                freed[learner][name] = fixed[learner].pop(name)
    # A learner's own value wins over one for all, in whichever order they were given.
    for target in sorted(settings.fix, key=lambda target: "." in target):
        for learner, name in _find_owners(target, learners, settings, "--fix"):
            if name in freed[learner]:
                raise PolyarmError(f"{learner.name}.{name} is both fixed and freed; drop one of the two.")
            fixed[learner][name] = settings.fix[target]
    for learner in learners:
        learner.check_values(fixed[learner])
    return [Model(learner, fixed[learner], freed[learner]) for learner in learners]


def _find_owners(
    target: str, learners: list[Learner], settings: Settings, option: str
) -> list[tuple[Learner, str]]:
    owner, _, name = target.rpartition(".")
    if owner:
        if owner not in [learner.name for learner in learners]:
            owner = find_learner(owner, allow_files=settings.allow_files).name
        named = [learner for learner in learners if learner.name == owner]
        if not named:
            raise PolyarmError(f"{option} {target}: {owner} is not among the models; add it to --models.")
        learners = named
    owners = [learner for learner in learners if name in learner.declared]
    if not owners:
        known = ", ".join(dict.fromkeys(each for learner in learners for each in learner.declared)) or "none"
        raise PolyarmError(f'{option} {target}: there is no parameter "{name}"; there are {known}.')
    # A constant is a fact about the study, so its bare name may stand for every learner's.
    if len(owners) > 1 and any(name in learner.parameters for learner in owners):
        cures = " or ".join(f"{learner.name}.{name}" for learner in owners)
        raise PolyarmError(f"{option} {target}: several models have {name}; write {cures}.")
    return [(learner, name) for learner in owners]
