"""From a name such as `pg+panel` or `./mine.py` to a learner."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from itertools import combinations
from pathlib import Path
from pkgutil import iter_modules

from ..errors import PolyarmError
from ..plugins import plugin_files
from . import models
from .learner import COMBINATIONS, Learner
from .own_file import is_variable_name, read_learner
from .part_names import in_order
from .parts import PARTS

CURES = {
    "non_decision": "+ddm, +race or +advantage",
    **dict.fromkeys(["_second_rate", "_is_late", "_doubt"], "the learner two-step"),
    "mix": "the learner rw-amounts",
}
"""The learner or part to suggest, keyed by the missing name that a part USES."""
ALIASES = {"delta": "rw"}
BUILT_IN = sorted(
    [*(module.name.replace("_", "-") for module in iter_modules(models.__path__)), *COMBINATIONS]
)

# Import and hash together, so the digest matches the running code even if files are edited later.
_IMPORTED = [Learner(name).equations for name in BUILT_IN]
SOURCE_DIGEST = sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
).hexdigest()


def learner_names() -> list[str]:
    """Return the names of the built-in learners and of the lab's plugins."""
    return [*BUILT_IN, *_plugins()]


def _plugins() -> dict[str, Path]:
    return {name.lower(): path for name, path in plugin_files("learner.py").items()}


def find_learner(name: str, *, allow_files: bool = False) -> Learner:
    """Return the learner with this name, such as `pg+panel` or `./mine.py`.

    A file is run as code, so only a caller that trusts the name should set `allow_files`.
    """
    path, suffix, rest = name.strip().rpartition(".py")
    base, *parts = (part.strip().lower() for part in rest.split("+"))
    if suffix and not base:
        if not allow_files:
            raise PolyarmError(
                f"{name}: a learner's file can be named only on the command line or in Python."
            )
        learner = read_learner(path + suffix, Path(path).name)
        if learner.base.lower() in [*BUILT_IN, *ALIASES]:
            raise PolyarmError(f"{learner.path} has the name of a built-in learner; rename the file.")
    elif not suffix and ALIASES.get(base, base) in BUILT_IN:
        learner = Learner(ALIASES.get(base, base))
    elif not suffix and base in _plugins():
        learner = read_learner(str(_plugins()[base]), base)
    elif not suffix and base in PARTS:
        raise PolyarmError(f'In "{name}", +{base} is a part, and comes after a learner, as in rw+{base}.')
    else:
        or_a_file = ", or name a file, as in ./mine.py" if allow_files else ""
        raise PolyarmError(
            f'There is no learner "{name}"; choose from {", ".join(learner_names())}{or_a_file}.'
        )
    return extended(learner, parts)


def extended(learner: Learner, names: Iterable[str]) -> Learner:
    """Return the learner with these parts added. Raise an error if the parts cannot go together."""
    new = [name for name in names if name not in learner.parts]
    if odd := [name for name in new if name not in PARTS and not is_variable_name(name)]:
        raise PolyarmError(
            f'There is no part "+{odd[0][:40]}"; choose from +{", +".join(PARTS)}, or name a variable of '
            "the arms."
        )
    learner = replace(learner, added=in_order([*learner.added, *new]))
    if conflict := next(conflicts(learner), None):
        raise PolyarmError(f"The parts of {learner.name} do not fit together: {conflict}.")
    return learner


def conflicts(learner: Learner) -> Iterator[str]:
    """Yield each reason why the learner cannot have all of its parts."""
    owners = {learner.root: learner.equations} | {f"+{name}": part for name, part in learner.parts.items()}
    for name, part in learner.parts.items():
        used: set[str] = getattr(part, "USES", set())
        lacking = used - learner.state.keys() - learner.gathered("PARAMETERS").keys()
        if lacking or ("_rate" in used and learner.path):
            cures = (cure for used, cure in CURES.items() if used in lacking)
            yield f"+{name} needs {next(cures, 'a delta rule, such as rw')}"
        for other in sorted(getattr(part, "EXCLUDES", set()) & learner.parts.keys()):
            cure = "; free its outliers, which are lapses" if name == "lapse" else ""
            yield f"+{name} does not go with +{other}{cure}"
    for (one, first), (other, second) in combinations(owners.items(), 2):
        for declaration, verb in ("PARAMETERS", "have"), ("STATE", "have"), ("REPLACES", "replace"):
            if shared := set(getattr(first, declaration, ())) & set(getattr(second, declaration, ())):
                yield f"{one} and {other} would both {verb} {min(shared)}; leave {other} out"


def further_parts(learner: Learner, provided: Collection[str]) -> list[str]:
    """Return the parts that could each be added to the learner, given the needs that are met."""
    candidates = [
        name for name in [*PARTS, "amount"] if name not in {*learner.parts, *learner.united("INCLUDES")}
    ]
    return [
        name
        for name in candidates
        if Learner("chance", (name,)).suits(provided)
        and not any(conflicts(learner.with_parts([*learner.parts, name])))
    ]
