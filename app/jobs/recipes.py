"""The declaration that a job keeps, and the command and the Python that make its result again."""

import shlex
from typing import Any, NamedTuple

from ..analysis.options import Fitting, Modelling, Power, Recovery
from ..store.jobs import Job

KINDS: dict[str, tuple[str, type[Modelling]]] = {
    "report": ("report", Fitting),
    "upload": ("report", Fitting),
    "reading": ("report", Fitting),
    "recovery": ("recover", Recovery),
    "power": ("power", Power),
}


class Recipe(NamedTuple):
    command: str
    python: str


def declaration_of(job: Job) -> Any:
    """Return the analysis options that a job was started with, or None if it has none.

    Jobs of version 0.2 have none.
    """
    if job.kind not in KINDS or "keywords" not in job.options:
        return None
    return KINDS[job.kind][1].of(**job.options["keywords"])


def recipe(job: Job) -> Recipe | None:
    """Return the command and the Python code that reproduce a job's result, or None."""
    if not (asked := declaration_of(job)):
        return None
    name, inputs = KINDS[job.kind][0], job.options["inputs"]
    asked = asked.model_copy(update=job.options.get("beside", {}))
    keywords = (f"{keyword}={value!r}" for keyword, value in asked.keywords().items())
    given = ", ".join([repr(inputs[0] if len(inputs) == 1 else inputs), *keywords])
    return Recipe(
        shlex.join(["polyarm", name, *inputs, *asked.arguments(), "--out", "result"]),
        f"import polyarm\n\nresult = polyarm.{name}({given})\nresult.save('result')",
    )
