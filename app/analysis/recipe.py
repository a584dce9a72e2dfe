"""`analysis.toml`: all that is needed to run an analysis again, on any machine that has the data."""

import hashlib
import json
import platform
import tomllib
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import tomlkit

from ..declaration import Declaration
from ..design.schema import Design
from ..errors import PolyarmError
from ..learners import Learner

FILE, LEARNERS = "analysis.toml", "learners"
LIBRARIES = ("polyarm", "numpy", "scipy", "pandas", "numba", "arviz-stats")
NAMING_LEARNERS, NAMING_FILES = ("models", "generate", "variant"), ("study", "covariates", "pilot")
OPENING = "To run this again, give this file to --analysis. The data are not here; [sha256] identifies them."


class Recipe(NamedTuple):
    """An `analysis.toml` that has been read."""

    options: dict[str, Any]
    digests: Mapping[str, str]
    versions: Mapping[str, str]

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Self:
        """Read an `analysis.toml`, and resolve the paths of learner files against its folder."""
        path = Path(path) / FILE if Path(path).is_dir() else Path(path)
        try:
            found = tomllib.loads(path.read_text("utf-8-sig"))
            options, digests, versions = (dict(found[name]) for name in ("options", "sha256", "versions"))
        except (OSError, ValueError, KeyError, TypeError):
            raise PolyarmError(f"{path} is no {FILE} that Polyarm wrote.") from None
        return cls(_with_paths(options, {f"./{LEARNERS}/": f"{path.parent / LEARNERS}/"}), digests, versions)

    def differences(self, digests: Mapping[str, str]) -> list[str]:
        """Return a sentence for each input or library version that differs from the recorded one."""
        inputs = (name for name in {**self.digests, **digests} if self.digests.get(name) != digests.get(name))
        said = [f"This is not the same {name.replace('_', ' ')} as in {FILE}." for name in inputs]
        now = _versions()
        changed = [f"{name} {was}" for name, was in self.versions.items() if now.get(name) != was]
        return said + [f"{FILE} was made with other versions: {', '.join(changed)}."] * bool(changed)


def repeated(
    declaration: type[Declaration], options: Mapping[str, Any]
) -> tuple[dict[str, Any], Recipe | None]:
    """Return the options, completed from the file named by `analysis`, and that file's recipe."""
    given = {name: value for name, value in options.items() if value is not None}
    if (path := given.pop("analysis", None)) is None:
        return given, None
    recipe = Recipe.read(path)
    if unknown := recipe.options.keys() - declaration.model_fields.keys():
        raise PolyarmError(f"{path} has {min(unknown)}, so it is of another command.")
    return recipe.options | given, recipe


def recipe_files(
    asked: Declaration, learners: Iterable[Learner], digests: Mapping[str, str]
) -> dict[str, bytes]:
    """Return `analysis.toml` and a copy of each learner's own file, by their paths in a result's folder."""
    own = {learner.path: learner.source for learner in learners if learner.path.endswith(".py")}
    paths = {path: f"{LEARNERS}/{Path(path).name}" for path in own}
    options = asked.model_dump(exclude=set(NAMING_FILES), exclude_defaults=True)
    named = {name: getattr(asked, name, None) for name in NAMING_FILES}
    options |= {name: str(file) for name, file in named.items() if isinstance(file, str | PathLike)}
    options = _with_paths(options, {path: f"./{copy}" for path, copy in paths.items()})
    text = tomlkit.dumps({"options": options, "sha256": dict(digests), "versions": _versions()})
    return {FILE: f"# {OPENING}\n\n{text}".encode()} | {
        copy: own[path].encode() for path, copy in paths.items()
    }


def digest_of(content: pd.DataFrame | str) -> str:
    """Return the SHA-256 of a text, or of a table's parsed contents, whatever its file format."""
    if isinstance(content, str):
        return hashlib.sha256(content.encode()).hexdigest()
    cells = pd.util.hash_pandas_object(content, index=False).to_numpy("<u8")
    return hashlib.sha256(repr(list(content)).encode() + cells.tobytes()).hexdigest()


def digest_of_design(design: Design) -> str:
    """Return the SHA-256 of a design's task and [analysis] under each of its conditions."""
    parts = {
        name: design.under(name).model_dump(mode="json", include={"task", "analysis"})
        for name in design.condition_names
    }
    # A default of 1 is the same as a 1.0 that an export has written out.
    return digest_of(json.dumps(json.loads(json.dumps(parts), parse_int=float)))


def _with_paths(options: dict[str, Any], paths: Mapping[str, str]) -> dict[str, Any]:
    def moved(text: str) -> str:
        return next((text.replace(old, new, 1) for old, new in paths.items() if old in text), text)

    listed = (name for name in NAMING_LEARNERS if isinstance(options.get(name), list))
    return options | {name: [moved(str(entry)) for entry in options[name]] for name in listed}


def _versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES} | {"python": platform.python_version()}
