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
"""A function of any other name in a user's file is that file's own business."""

TIMES_IN_WORDS = "response times"


class Hook(NamedTuple):
    function: Callable[..., Any]
    switch: str
    """The name of the value that turns the function on, in a compiled loop that several learners share."""


def possible_needs() -> dict[str, str]:
    """What a learner's NEEDS can hold, in words."""
    inputs = {
        name: f"{each.meaning} (columns {', '.join(f'{column}_1' for column in each.columns)}, ...)"
        for name, each in all_inputs().items()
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
    """The parts that are named after it."""
    path: str = ""
    """Where a user's file was read; empty for a built-in learner."""
    source: str = ""
    """The text of that file, so that the learner can travel to a machine that lacks it."""
    spreads: Mapping[str, float] = field(default_factory=dict, compare=False)
    """The SD of each variable that a parameter multiplies, in the table or task at hand."""
    label: str = ""
    """The name that the user gave to a variant."""
    compiled_with: tuple[str, ...] = ()
    """Parts that its compiled loop has too, switched off, so that many combinations need only one loop."""

    @property
    def name(self) -> str:
        return self.label or "+".join([self.base, *self.added])

    @property
    def root(self) -> str:
        """The name of the file that has its equations, which is `rw` for any of the COMBINATIONS."""
        return "rw" if self.base in COMBINATIONS and not self.path else self.base

    @property
    def equations(self) -> ModuleType:
        return load_equations(self.root, self.path, self.source)

    @cached_property
    def parts(self) -> dict[str, ModuleType]:
        implied = COMBINATIONS[self.base] if self.root != self.base else ()
        return {name: part_named(name) for name in in_order([*implied, *self.added])}

    def with_parts(self, names: Iterable[str]) -> "Learner":
        """Return the same equations with exactly these parts, named by them."""
        return replace(self, base=self.root, added=in_order(names), label="")

    @cached_property
    def plain(self) -> "Learner":
        """The same learner by its plainest name, which is equal for any two that are the same model."""
        return replace(self.with_parts(self.parts), compiled_with=())

    def is_same(self, other: "Learner") -> bool:
        """Return whether both are the same model by any name, and neither is a variant."""
        return self.plain == other.plain and not (self.label or other.label)

    @cached_property
    def widest(self) -> "Learner":
        """The learner that has every part of this one's compiled loop."""
        return self.plain.with_parts([*self.parts, *self.compiled_with])

    @property
    def modules(self) -> list[ModuleType]:
        return [self.equations, *self.parts.values()]

    def gathered(self, declaration: str) -> dict[str, Any]:
        """Return the entries of a dictionary that its file and its parts may each declare."""
        return {
            name: each for module in self.modules for name, each in getattr(module, declaration, {}).items()
        }

    def united(self, declaration: str) -> set[str]:
        """Return the members of a set that its file and its parts may each declare."""
        return {name for module in self.modules for name in getattr(module, declaration, ())}

    def hooks(self, slot: str, keep_replaced: bool = False) -> list[Hook]:
        """Return the function of this name in its file and in each part that has one."""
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
        """Its name in words."""
        title, added = (
            getattr(self.equations, "TITLE", self.base),
            [part.TITLE for part in self.parts.values()],
        )
        listed = ", ".join(added[:-2]) + ", " * (len(added) > 2) + " and ".join(added[-2:])
        return f"{title} {'and' if ' with ' in title else 'with'} {listed}" if added else title

    @property
    def summary(self) -> str:
        """The first line of what its file says of it, or of what each of its parts says."""
        own = (self.equations.__doc__ or "").strip().partition("\n")[0]
        return " ".join([own] * (self.root == self.base) + list(map(part_summary, self.parts)))

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """Parameters and constants alike. Those that replace another come first."""
        every, replaced = self.gathered("PARAMETERS"), self.united("REPLACES")
        if "q0" not in every:
            every |= {
                name: replace(each, reward_power=0) for name, each in every.items() if each.weighs_values
            }
        first = [name for old in every if old in replaced for name in self.standing_for(old)]
        return {
            name: each.for_spread(self.spreads[each.per]) if each.per in self.spreads else each
            for name, each in ({name: every[name] for name in first} | every).items()
            if name not in replaced
        }

    def standing_for(self, parameter: str) -> list[str]:
        """Return the parameter itself, or those of the part that replaces it."""
        replacing = (part for part in self.parts.values() if parameter in getattr(part, "REPLACES", ()))
        return [name for part in replacing for name in part.PARAMETERS] or [parameter]

    @property
    def contrasts(self) -> list[tuple[str, str]]:
        """The pairs of parameters, such as two learning rates, whose difference a report tests."""
        pairs = (getattr(module, "CONTRAST", None) for module in self.modules)
        return [pair for pair in pairs if pair and set(pair) <= self.declared.keys()]

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Those that are fitted unless fixed."""
        return {name: each for name, each in self.declared.items() if each.constant is None}

    @property
    def constants(self) -> dict[str, Parameter]:
        """Those that are fixed unless freed."""
        return {name: each for name, each in self.declared.items() if each.constant is not None}

    def constants_for(self, rewards: Rewards, given: Mapping[str, float]) -> dict[str, float]:
        """Each as `given`, else as the learner has it for such rewards."""
        return {
            name: given[name] if name in given else each.constant_for(rewards)
            for name, each in self.constants.items()
        }

    @property
    def timed_rule(self) -> ModuleType | None:
        """The part that explains response times, if it has one."""
        return next((part for part in self.parts.values() if hasattr(part, "decide")), None)

    @property
    def is_timed(self) -> bool:
        """Whether it scores response times too, and so cannot be compared with a model that does not."""
        return self.timed_rule is not None

    @property
    def has_steps(self) -> bool:
        """Whether it makes the second choice of a trial too."""
        return not self.path and hasattr(self.equations, "second_logit")

    @property
    def rating_rule(self) -> ModuleType | None:
        """The part that explains ratings, if it has one."""
        return next((part for part in self.parts.values() if hasattr(part, "expected_rating")), None)

    @property
    def also_explains(self) -> str:
        """What it scores beyond one choice a trial. Only models that score the same can be compared."""
        scored = {
            "second choices": self.has_steps,
            "ratings": self.rating_rule,
            TIMES_IN_WORDS: self.is_timed,
        }
        return " and ".join(name for name, is_scored in scored.items() if is_scored)

    @cached_property
    def sees_contexts(self) -> bool:
        return bool(getattr(self.equations, "SEES_CONTEXTS", False))

    @cached_property
    def variables(self) -> dict[str, str]:
        """Those that it READS, each NUMBER or PER_ARM."""
        return self.gathered("READS")

    @property
    def reads(self) -> Reads:
        """All that its compiled loop takes beyond the usual record of a trial."""
        hidden = TIMES * self.is_timed + SECOND_CHOICE * self.has_steps + RATINGS * bool(self.rating_rule)
        return (*self.widest.variables.items(), *hidden)

    @cached_property
    def wordings(self) -> dict[str, str]:
        """What it needs of a task or table, each in words."""
        named = self.united("NEEDS")
        named |= {"subset"} if hasattr(self.equations, "empty_logit") else set()
        wordings = {need: words for need, words in possible_needs().items() if need in named}
        for name, shape in self.variables.items():
            words = f"columns {name}_1, {name}_2, ..." if shape == PER_ARM else f"a column {name}"
            if name in self.added:
                words += f", as +{name} is no part; {part_to_mean(name)}"
            wordings[needs_variable(name, shape == PER_ARM)] = words
        wordings.pop(needs_variable("in_first_place", True), None)  # every table and task says that
        return wordings

    @cached_property
    def needs(self) -> set[str]:
        return set(self.wordings)

    def suits(self, available: Collection[str]) -> bool:
        """Whether to offer it in a menu. It may run where it is no other than a simpler learner."""
        is_served = self.needs | self.united("MEANT_FOR") <= set(available)
        return is_served and self.united("UNFIT_FOR").isdisjoint(available)

    @cached_property
    def state(self) -> dict[str, str | int]:
        return self.gathered("STATE")

    @property
    def has_many_peaks(self) -> bool:
        """Whether its likelihood needs the wider search. A user's gets that unless it says otherwise."""
        return getattr(self.equations, "MANY_PEAKS", bool(self.path))

    @cached_property
    def about_arms(self) -> list[str]:
        """The entries of its state that say nothing of a test's new arms."""
        return [
            name
            for part in self.modules
            if not getattr(part, "GENERALISES", False)
            for name, shape in getattr(part, "STATE", {}).items()
            if shape in (PER_ARM, PER_PAIR_OF_ARMS, PER_CONTEXT_AND_ARM)
        ]

    @cached_property
    def latent_state(self) -> list[str]:
        """The entries of its state that latents show: not working space, nor what is kept by context."""
        return [
            name
            for name, shape in self.state.items()
            if not name.startswith("_") and shape not in (PER_CONTEXT, PER_CONTEXT_AND_ARM)
        ]

    def state_shapes(self, arms: int) -> dict[str, tuple[int, ...]]:
        """Those of `latent_state` come first."""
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
        """Refuse a table or task that lacks what this learner needs."""
        for need, wording in self.wordings.items():
            if need not in available:
                raise PolyarmError(f"{self.name} cannot apply to {place}: it needs {wording}.")

    def check_values(self, values: Mapping[str, float]) -> None:
        """Refuse a name that this learner lacks, or a value outside its bounds."""
        for name, value in values.items():
            if name not in self.declared:
                known = ", ".join(self.declared) or "none"
                raise PolyarmError(f'{self.name} has no parameter "{name}"; it has {known}.')
            low, high = self.declared[name].limits
            if not low <= value <= high:
                span = f"of {low:g} or more" if high == inf else f"from {low:g} to {high:g}"
                raise PolyarmError(f"{self.name}: {name} is {value:g}; give a value {span}.")
