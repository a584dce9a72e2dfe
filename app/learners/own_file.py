"""Reading a user's learner, and trying it in plain Python, where a mistake has a line and does no harm."""

from inspect import isfunction
from keyword import iskeyword
from pathlib import Path

import numpy as np

from ..errors import PolyarmError
from ..tasks import all_inputs
from ..tasks.record import Offer
from ..tasks.task import ChoiceRule
from .arrays import offer_arrays
from .contract import NUMBER, PER_ARM, PER_CONTEXT, PER_CONTEXT_AND_ARM, PER_PAIR_OF_ARMS, Parameter, Rewards
from .learner import Learner, possible_needs
from .plausible import draw_parameters
from .player import Player

SIGNATURES = {
    "logit": "state, params, offer, arm",
    "learn": "state, params, offer, outcome",
    "after_choice": "state, params, offer, outcome",
    "start": "state, params",
    "empty_logit": "state, params",
    "value": "state, params, offer, arm",
    "expectation": "state, params, offer, outcome",
}
# Parameters become columns of fits.csv, so they must not take these names.
TAKEN_NAMES = {"participant", "condition", "model", "nll", "aic", "bic", "n_trials", "n_params"}


def read_learner(path: str, name: str) -> Learner:
    """Load a learner from a user's file, and check its functions and declarations."""
    try:
        source = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise PolyarmError(f"{path}: {error.strerror}.") from error
    learner = Learner(name, path=path, source=source)
    _check_functions(learner)
    _check_declarations(learner)
    rule: ChoiceRule = "subset" if "subset" in learner.needs else "one"
    if not (learner.variables or learner.sees_contexts):  # such a learner is tried on the table itself
        _try_out(learner, rule)
    return learner


def _check_functions(learner: Learner) -> None:
    for name, arguments in SIGNATURES.items():
        function = getattr(learner.equations, name, None)
        if function is None and name not in ("logit", "learn"):
            continue
        if not isfunction(function):
            raise PolyarmError(f"{learner.path} lacks a function; add `def {name}({arguments}):`.")
        if function.__code__.co_argcount != len(arguments.split()):
            line = function.__code__.co_firstlineno
            raise PolyarmError(f"{learner.path}, line {line}: write `def {name}({arguments}):`.")


def _check_declarations(learner: Learner) -> None:
    def require(declaration: str, holds: bool, cure: str) -> None:
        if not holds:
            lines = enumerate(learner.source.splitlines(), 1)
            line = next((number for number, text in lines if text.startswith(declaration)), 1)
            raise PolyarmError(f"{learner.path}, line {line}: {declaration} must {cure}.")

    parameters, state, needs = (
        getattr(learner.equations, name, {}) for name in ("PARAMETERS", "STATE", "NEEDS")
    )
    for declaration, names in ("PARAMETERS", parameters), ("STATE", state):
        require(declaration, isinstance(names, dict), "be a dictionary")
        require(declaration, all(map(_is_plain_name, names)), "have names such as alpha_gain")
    all_parameters = all(isinstance(entry, Parameter) for entry in parameters.values())
    require("PARAMETERS", all_parameters, "give each name a Parameter(low, high, plausible)")
    require(
        "PARAMETERS", not TAKEN_NAMES & set(parameters), f"avoid the names {', '.join(sorted(TAKEN_NAMES))}"
    )
    shapes = [NUMBER, PER_ARM, PER_PAIR_OF_ARMS, PER_CONTEXT, PER_CONTEXT_AND_ARM, *range(1, 1001)]
    known_shapes = all(shape in shapes for shape in state.values())
    require("STATE", known_shapes, "give each name a shape such as NUMBER or PER_ARM, or a length up to 1000")
    known_needs = isinstance(needs, set | list | tuple | dict) and all(
        need in possible_needs() for need in needs
    )
    require("NEEDS", known_needs, f"be a set drawn from {', '.join(possible_needs())}")
    reads = getattr(learner.equations, "READS", {})
    known_reads = isinstance(reads, dict) and all(shape in (NUMBER, PER_ARM) for shape in reads.values())
    require("READS", known_reads, 'give each variable NUMBER or PER_ARM, as in {"amount": PER_ARM}')
    require("READS", all(map(is_variable_name, reads)), "have names such as set_size that `offer` lacks")


def is_variable_name(name: str) -> bool:
    taken = "arms", "new_arms", "context", *offer_arrays()
    return _is_plain_name(name) and name.isascii() and len(name) <= 40 and name not in taken


def _is_plain_name(name: object) -> bool:
    return isinstance(name, str) and name.isidentifier() and not iskeyword(name) and not name.startswith("_")


def _try_out(learner: Learner, rule: ChoiceRule) -> None:
    rng = np.random.default_rng(0)
    values = draw_parameters(
        learner, 1, rng, learner.constants_for(Rewards(rng.normal(size=9), np.ones(9)), {})
    )
    player = Player(learner, rule, values, rng)
    inputs = {
        name: rng.random((4, len(arm_input.columns))).tolist() for name, arm_input in all_inputs().items()
    }
    for _ in range(20):
        player.choose(Offer(4, inputs=inputs))
        player.learn(rng.normal(), {1: rng.normal()})
