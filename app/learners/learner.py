"""A learner: the equations of one file, and any add-ons."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from inspect import isfunction, ismodule
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from ..errors import PolyarmError
from .addons import ADD_ONS
from .contract import NUMBER, PER_ARM, PER_PAIR_OF_ARMS, Parameter

NEEDS = {
    "one": "a task in which one arm is picked",
    "subset": "a task in which any subset of the arms is chosen",
    "features": "features that the participant saw (columns x1_1, x2_1, ...)",
    "initial": "the squares as each trial began (columns initial_1, ...)",
}


@dataclass(frozen=True)
class Learner:
    base: str
    """The name without add-ons. For a file, its name without `.py`."""
    add_ons: tuple[str, ...] = ()
    path: str = ""
    """Where a user's file was read; empty for a built-in learner."""
    source: str = ""
    """The text of that file, so that the learner can travel to a machine that lacks it."""

    @property
    def name(self) -> str:
        return "+".join([self.base, *self.add_ons])

    @property
    def equations(self) -> ModuleType:
        return _load(self.base, self.path, self.source)

    @property
    def summary(self) -> str:
        return (self.equations.__doc__ or "").strip().partition("\n")[0]

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """Parameters and constants alike."""
        added = {name: parameter for add_on in self.add_ons for name, parameter in ADD_ONS[add_on].items()}
        return {**getattr(self.equations, "PARAMETERS", {}), **added}

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Those that are fitted unless fixed."""
        return {name: each for name, each in self.declared.items() if each.constant is None}

    @property
    def constants(self) -> dict[str, float]:
        """Those that are fixed unless freed, with their default values."""
        return {name: each.constant for name, each in self.declared.items() if each.constant is not None}

    @property
    def needs(self) -> set[str]:
        """Keys of NEEDS."""
        needs = set(getattr(self.equations, "NEEDS", ()))
        needs |= {"subset"} if hasattr(self.equations, "empty_logit") else set()
        return needs | {"initial"} if "panel" in self.add_ons else needs

    @cached_property
    def functions(self) -> list[Callable[..., Any]]:
        """Those of its file, and of the built-in learners that the file imports."""
        members = list(vars(self.equations).values())
        for member in members:
            if ismodule(member) and member.__name__.startswith(f"{__package__}.models."):
                members += vars(member).values()
        return [member for member in members if isfunction(member)]

    @property
    def feeds_back(self) -> bool:
        """Whether it learns from its own choice probabilities, which gives its likelihood many peaks."""
        return any("probabilities" in function.__code__.co_names for function in self.functions)

    def state_shapes(self, arms: int) -> dict[str, tuple[int, ...]]:
        shapes = {NUMBER: (), PER_ARM: (arms,), PER_PAIR_OF_ARMS: (arms, arms)}
        state = getattr(self.equations, "STATE", {})
        return {name: shapes[shape] if isinstance(shape, str) else (shape,) for name, shape in state.items()}

    def require(self, available: Collection[str], place: str) -> None:
        """Refuse a table or task that lacks what this learner needs."""
        for need, wording in NEEDS.items():
            if need in self.needs and need not in available:
                raise PolyarmError(f"{self.name} cannot apply to {place}: it needs {wording}.")

    def check_values(self, values: Mapping[str, float]) -> None:
        """Refuse a name that this learner lacks, or a value outside its bounds."""
        for name, value in values.items():
            if name not in self.declared:
                known = ", ".join(self.declared) or "none"
                raise PolyarmError(f'{self.name} has no parameter "{name}"; it has {known}.')
            low, high = self.declared[name].low, self.declared[name].high
            if not low <= value <= high:
                raise PolyarmError(
                    f"{self.name}: {name} is {value:g}; give a value from {low:g} to {high:g}."
                )


@contextmanager
def mistakes_located(path: str) -> Iterator[None]:
    """Report an error raised in a user's file at its line."""
    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == path]
        if isinstance(error, SyntaxError) and error.filename == path:
            raise PolyarmError(f"{path}, line {error.lineno}: {error.msg}.") from error
        if not lines:
            raise
        raise PolyarmError(f"{path}, line {lines[-1]}: {type(error).__name__}: {error}") from error


@cache
def _load(base: str, path: str, source: str) -> ModuleType:
    if not path:
        return import_module(f".models.{base.replace('-', '_')}", __package__)
    # From the text, not by import: Python's own cache can miss an edit made within the same second.
    module = ModuleType(Path(path).stem)
    with mistakes_located(path):
        exec(compile(source, path, "exec"), vars(module))
    return module
