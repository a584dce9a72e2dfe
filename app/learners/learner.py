"""A learner: the equations of one file, with any parts."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from types import ModuleType
from typing import Any, NamedTuple

from ..errors import PolyarmError
from ..tasks import all_inputs
from ..tasks.record import needs_variable
from .arrays import RATINGS, SECOND_CHOICE, TIMES, Reads
from .contract import (
    MAX_CONTEXTS,
    NUMBER,
    PER_ARM,
    PER_CONTEXT,
    PER_CONTEXT_AND_ARM,
    PER_PAIR_OF_ARMS,
    Parameter,
    Rewards,
)
from .loading import load_equations
from .part_names import in_order, part_named, part_summary, part_to_mean

COMBINATIONS = {
    "pavlovian": ("pavlovian",),
    "rw-confirm": ("confirm",),
    "rw-default": ("default",),
    "rw-dual": ("dual",),
    "rw-fictive": ("fictive",),
    "rw-forget": ("forget",),
    "rw-relative": ("relative", "unchosen"),
    "rw-split": ("split",),
    "rw-unchosen": ("unchosen",),
}
"""Names for `rw` with these parts."""
SLOTS = (
    *("start", "logit", "empty_logit", "after_choice", "second_logit", "after_second_choice"),
    *("perceive", "find_error", "find_rate", "learn", "learn_second"),
)
SLOTS_OF_OWN_FILES = ("start", "logit", "empty_logit", "after_choice", "learn", "value", "expectation")
"""The functions that Polyarm calls in a user's file. Any other is that file's private helper."""

TIMES_IN_WORDS = "response times"


class Hook(NamedTuple):
    function: Callable[..., Any]
    switch: str
    """The name of the value that turns the function on, in a compiled loop that several learners share."""


def possible_needs() -> dict[str, str]:
    """Return every need that a learner's NEEDS can hold, with its description."""
    inputs = {
        name: f"{arm_input.meaning} (columns {', '.join(f'{column}_1' for column in arm_input.columns)}, ...)"
        for name, arm_input in all_inputs().items()
    }
    return {
        "one": "a task in which one arm is picked",
        "subset": "a task in which any subset of the arms is chosen",
        "two": "two arms on offer",
        "same": "the same arms on offer throughout a context",
        "losses": "wins and losses",
        "times": "response times (column rt_ms)",
        "binary": "rewards of two amounts",
        "unchosen": "rewards of arms that were not chosen (columns shown_1, ...)",
        "go": "a go/no-go task",
        "pressed": "a task in which every choice is a response, and none is a no-go",
        "pairs": "several contexts, or arms on offer that change",
        "steps": "a task with a second step (columns state and second_choice)",
        "second_arms": "a choice among several arms in the second state",
        "grid": "a grid of tiles",
        "rating": "ratings (column rating)",
        "rated_outcome": "ratings that follow the outcome",
        "single": "one problem at a time, and no contexts that take turns",
        **inputs,
        "fixed": "arms that look the same throughout a block",
    }


@dataclass(frozen=True)
class Learner:
    base: str
    """The name before any +. For a file, its name without `.py`."""
    added: tuple[str, ...] = ()
    """The parts that are named after the base, as in `+dual`."""
    path: str = ""
    """Where a user's file was read; empty for a built-in learner."""
    source: str = ""
    """The text of that file, so that the learner can travel to a machine that lacks it."""
    spreads: Mapping[str, float] = field(default_factory=dict, compare=False)
    """The SD of each variable that a parameter multiplies, in the table or task at hand."""
    label: str = ""
    """The name that the user gave to a variant."""
    compiled_with: tuple[str, ...] = ()
    """Further parts that its compiled loop holds switched off, so that combinations share one loop."""

    @property
    def name(self) -> str:
        return self.label or "+".join([self.base, *self.added])

    @property
    def root(self) -> str:
        """Return the name of the file with the equations, which is `rw` for any of the COMBINATIONS."""
        return "rw" if self.base in COMBINATIONS and not self.path else self.base

    @property
    def equations(self) -> ModuleType:
        """Return the module that holds the learner's own equations."""
        return load_equations(self.root, self.path, self.source)

    @cached_property
    def parts(self) -> dict[str, ModuleType]:
        """Return the modules of the learner's parts, by name, in the order in which they run."""
        implied = COMBINATIONS[self.base] if self.root != self.base else ()
        return {name: part_named(name) for name in in_order([*implied, *self.added])}

    def with_parts(self, names: Iterable[str]) -> "Learner":
        """Return a learner with the same equations and exactly these parts, named after them."""
        return replace(self, base=self.root, added=in_order(names), label="")

    @cached_property
    def plain(self) -> "Learner":
        """Return the learner in canonical form, which is equal for any two names of one model."""
        return replace(self.with_parts(self.parts), compiled_with=())

    def is_same(self, other: "Learner") -> bool:
        """Return whether both are the same model by any name, and neither is a variant."""
        return self.plain == other.plain and not (self.label or other.label)

    @cached_property
    def widest(self) -> "Learner":
        """Return the learner that has every part of this learner's compiled loop."""
        return self.plain.with_parts([*self.parts, *self.compiled_with])

    @property
    def modules(self) -> list[ModuleType]:
        return [self.equations, *self.parts.values()]

    def gathered(self, declaration: str) -> dict[str, Any]:
        """Merge the dictionaries of this name that the learner's file and its parts declare."""
        return {
            name: entry for module in self.modules for name, entry in getattr(module, declaration, {}).items()
        }

    def united(self, declaration: str) -> set[str]:
        """Return the union of the sets of this name that the learner's file and its parts declare."""
        return {name for module in self.modules for name in getattr(module, declaration, ())}

    def hooks(self, slot: str, keep_replaced: bool = False) -> list[Hook]:
        """Return the functions named `slot` in the learner's file and in its parts."""
        is_replaced = slot in self.united("REPLACES") and not keep_replaced
        is_private = self.path and slot not in SLOTS_OF_OWN_FILES
        modules = ({} if is_replaced or is_private else {"": self.equations}) | self.parts
        if slot == "learn_second" and not self.has_steps:
            return []
        return [
            Hook(getattr(module, slot), f"_{name}_{slot}")
            for name, module in modules.items()
            if hasattr(module, slot)
        ]

    def all_hooks(self, keep_replaced: bool = False) -> list[Hook]:
        return [hook for slot in SLOTS for hook in self.hooks(slot, keep_replaced)]

    @property
    def title(self) -> str:
        """Return the learner's name in words, such as "Delta rule with two rates"."""
        title, added = (
            getattr(self.equations, "TITLE", self.base),
            [part.TITLE for part in self.parts.values()],
        )
        listed = ", ".join(added[:-2]) + ", " * (len(added) > 2) + " and ".join(added[-2:])
        return f"{title} {'and' if ' with ' in title else 'with'} {listed}" if added else title

    @property
    def summary(self) -> str:
        """Return the first lines of the docstrings of the learner's file and of its parts."""
        own = (self.equations.__doc__ or "").strip().partition("\n")[0]
        return " ".join([own] * (self.root == self.base) + list(map(part_summary, self.parts)))

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """Return all parameters and constants. Any that replace another come first."""
        every, replaced = self.gathered("PARAMETERS"), self.united("REPLACES")
        if "q0" not in every:
            every |= {
                name: replace(parameter, reward_power=0)
                for name, parameter in every.items()
                if parameter.weighs_values
            }
        first = [name for old in every if old in replaced for name in self.standing_for(old)]
        return {
            name: parameter.for_spread(self.spreads[parameter.per])
            if parameter.per in self.spreads
            else parameter
            for name, parameter in ({name: every[name] for name in first} | every).items()
            if name not in replaced
        }

    def standing_for(self, parameter: str) -> list[str]:
        """Return the parameters that replace this one, or the parameter itself if none does."""
        replacing = (part for part in self.parts.values() if parameter in getattr(part, "REPLACES", ()))
        return [name for part in replacing for name in part.PARAMETERS] or [parameter]

    @property
    def contrasts(self) -> list[tuple[str, str]]:
        """Return the pairs of parameters, such as two learning rates, whose difference a report tests."""
        pairs = (getattr(module, "CONTRAST", None) for module in self.modules)
        return [pair for pair in pairs if pair and set(pair) <= self.declared.keys()]

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Return the parameters that are fitted unless the user fixes them."""
        return {name: parameter for name, parameter in self.declared.items() if parameter.constant is None}

    @property
    def constants(self) -> dict[str, Parameter]:
        """Return the constants, which are fixed unless the user frees them."""
        return {
            name: parameter for name, parameter in self.declared.items() if parameter.constant is not None
        }

    def constants_for(self, rewards: Rewards, given: Mapping[str, float]) -> dict[str, float]:
        """Return each constant's value: from `given`, or else its default for these rewards."""
        return {
            name: given[name] if name in given else parameter.constant_for(rewards)
            for name, parameter in self.constants.items()
        }

    @property
    def timed_rule(self) -> ModuleType | None:
        """Return the part that explains response times, or None."""
        return next((part for part in self.parts.values() if hasattr(part, "decide")), None)

    @property
    def is_timed(self) -> bool:
        """Return whether the learner scores response times too.

        It then cannot be compared with a learner that does not.
        """
        return self.timed_rule is not None

    @property
    def has_steps(self) -> bool:
        """Return whether the learner also makes the second choice of a two-step trial."""
        return not self.path and hasattr(self.equations, "second_logit")

    @property
    def rating_rule(self) -> ModuleType | None:
        """Return the part that explains ratings, or None."""
        return next((part for part in self.parts.values() if hasattr(part, "expected_rating")), None)

    @property
    def also_explains(self) -> str:
        """Return the data that the learner scores besides one choice a trial, in words.

        Only models that score the same data can be compared.
        """
        scored = {
            "second choices": self.has_steps,
            "ratings": self.rating_rule,
            TIMES_IN_WORDS: self.is_timed,
        }
        return " and ".join(name for name, is_scored in scored.items() if is_scored)

    @cached_property
    def sees_contexts(self) -> bool:
        """Return whether the learner keeps one state across a block's contexts, not one for each."""
        return bool(getattr(self.equations, "SEES_CONTEXTS", False))

    @cached_property
    def variables(self) -> dict[str, str]:
        """Return the variables that the learner READS, each with its shape, NUMBER or PER_ARM."""
        return self.gathered("READS")

    @property
    def reads(self) -> Reads:
        """Return the variables that the compiled loop takes beyond the usual record of a trial."""
        hidden = TIMES * self.is_timed + SECOND_CHOICE * self.has_steps + RATINGS * bool(self.rating_rule)
        return (*self.widest.variables.items(), *hidden)

    @cached_property
    def wordings(self) -> dict[str, str]:
        """Return the learner's needs of a task or table, each with its description."""
        named = self.united("NEEDS")
        named |= {"subset"} if hasattr(self.equations, "empty_logit") else set()
        wordings = {need: words for need, words in possible_needs().items() if need in named}
        for name, shape in self.variables.items():
            words = f"columns {name}_1, {name}_2, ..." if shape == PER_ARM else f"a column {name}"
            if name in self.added:
                words += f", as +{name} is no part; {part_to_mean(name)}"
            wordings[needs_variable(name, shape == PER_ARM)] = words
        wordings.pop(needs_variable("in_first_place", True), None)  # every table and task provides this
        return wordings

    @cached_property
    def needs(self) -> set[str]:
        return set(self.wordings)

    def suits(self, available: Collection[str]) -> bool:
        """Return whether the learner suits a task with these features, and so belongs in a menu.

        An unsuited learner may still run, but reduces to a simpler one.
        """
        is_served = self.needs | self.united("MEANT_FOR") <= set(available)
        return is_served and self.united("UNFIT_FOR").isdisjoint(available)

    @cached_property
    def state(self) -> dict[str, str | int]:
        return self.gathered("STATE")

    @property
    def has_many_peaks(self) -> bool:
        """Return whether the likelihood needs the wider search. A user's file does by default."""
        return getattr(self.equations, "MANY_PEAKS", bool(self.path))

    @cached_property
    def about_arms(self) -> list[str]:
        """Return the names of the state entries that do not carry over to a test's new arms."""
        return [
            name
            for part in self.modules
            if not getattr(part, "GENERALISES", False)
            for name, shape in getattr(part, "STATE", {}).items()
            if shape in (PER_ARM, PER_PAIR_OF_ARMS, PER_CONTEXT_AND_ARM)
        ]

    @cached_property
    def latent_state(self) -> list[str]:
        """Return the state entries that latents show: all but working space and per-context entries."""
        return [
            name
            for name, shape in self.state.items()
            if not name.startswith("_") and shape not in (PER_CONTEXT, PER_CONTEXT_AND_ARM)
        ]

    def state_shapes(self, arms: int) -> dict[str, tuple[int, ...]]:
        """Return the array shape of each state entry. The entries of `latent_state` come first."""
        shapes = {
            NUMBER: (),
            PER_ARM: (arms,),
            PER_PAIR_OF_ARMS: (arms, arms),
            PER_CONTEXT: (MAX_CONTEXTS,),
            PER_CONTEXT_AND_ARM: (MAX_CONTEXTS, arms),
        }
        state = sorted(self.state.items(), key=lambda entry: entry[0] not in self.latent_state)
        return {name: shapes[shape] if isinstance(shape, str) else (shape,) for name, shape in state}

    def require(self, available: Collection[str], place: str) -> None:
        """Raise an error if the table or task does not meet one of the learner's needs."""
        for need, wording in self.wordings.items():
            if need not in available:
                raise PolyarmError(f"{self.name} cannot apply to {place}: it needs {wording}.")

    def check_values(self, values: Mapping[str, float]) -> None:
        """Raise an error for a parameter that the learner lacks, or a value outside its bounds."""
        for name, value in values.items():
            if name not in self.declared:
                known = ", ".join(self.declared) or "none"
                raise PolyarmError(f'{self.name} has no parameter "{name}"; it has {known}.')
            low, high = self.declared[name].limits
            if not low <= value <= high:
                span = f"of {low:g} or more" if high == inf else f"from {low:g} to {high:g}"
                raise PolyarmError(f"{self.name}: {name} is {value:g}; give a value {span}.")
