"""From a name such as `pg+panel` or `./mine.py` to a learner."""

from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from pkgutil import iter_modules

from ..errors import PolyarmError
from ..plugins import plugin_files
from . import models
from .learner import ADD_ONS, Learner
from .own_file import is_variable_name, read_learner

ALIASES = {"delta": "rw"}
BUILT_IN = [module.name.replace("_", "-") for module in iter_modules(models.__path__)]

# Taken together, so that the digest is of the very code that this process runs, whatever is edited later.
_IMPORTED = [Learner(name).equations for name in BUILT_IN]
SOURCE_DIGEST = sha256(
    b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.rglob("*.py"))))
).hexdigest()


def learner_names() -> list[str]:
    """The built-in learners, and the lab's own."""
    return [*BUILT_IN, *_plugins()]


def _plugins() -> dict[str, Path]:
    return {name.lower(): path for name, path in plugin_files("learner.py").items()}


def find_learner(name: str, *, allow_files: bool = False) -> Learner:
    """The learner of this name. A file is run as code, so only a caller that trusts the name allows one."""
    path, suffix, rest = name.strip().rpartition(".py")
    base, *add_ons = (part.strip().lower() for part in rest.split("+"))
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
    else:
        or_a_file = ", or name a file, as in ./mine.py" if allow_files else ""
        raise PolyarmError(
            f'There is no learner "{name}"; choose from {", ".join(learner_names())}{or_a_file}.'
        )
    return with_add_ons(learner, add_ons)


def with_add_ons(learner: Learner, names: list[str]) -> Learner:
    variables = sorted(set(names) - ADD_ONS.keys())
    if odd := [name for name in variables if not is_variable_name(name)]:
        raise PolyarmError(
            f'There is no add-on "+{odd[0][:40]}"; choose from +{", +".join(ADD_ONS)}, or name a variable '
            "of the arms."
        )
    if {"lapse", "ddm"} <= set(names):
        raise PolyarmError("+ddm has lapses of its own, its outliers; leave +lapse out, and free those.")
    pulls = [name for name in ADD_ONS if name in names and hasattr(ADD_ONS[name], "logit")]
    rules = [name for name in ADD_ONS if name in names and name not in pulls]
    extended = replace(learner, add_ons=(*pulls, *variables, *rules))
    for declaration in "PARAMETERS", "STATE":
        declared = [name for part in extended.parts for name in getattr(part, declaration, {})]
        if twice := [name for name in declared if declared.count(name) > 1]:
            raise PolyarmError(f"{extended.name} would have {twice[0]} twice; leave that add-on out.")
    return extended
