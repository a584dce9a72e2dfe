"""What a task's own folder adds to a report. Its `report.py` may have any of:

- `TOPICS`: further sections;
- `method(task)`: the task in a few sentences;
- `baselines(trials, task)`: what can be earned without learning. `task` is None without a study file.
"""

from importlib import import_module
from types import ModuleType

import pandas as pd

from ... import tasks
from ...design.schema import Design
from ...tables import facts

GENERAL = "bandit"
"""Its sections serve any lab's table that has their columns."""


def task_report(trials: pd.DataFrame, design: Design | None) -> ModuleType | None:
    """That of the study's task, or else of the one that declares some of the table's columns its own."""
    stems = {str(column).rstrip("0123456789").removesuffix("_") for column in trials} | set(trials)
    owners = (kind for kind, task in tasks.task_kinds().items() if stems.intersection(task.own_columns))
    kind = design.task.kind if design else next(owners, GENERAL if facts.choice_rule(trials) == "one" else "")
    if kind and (tasks.task_folders()[kind] / "report.py").is_file():
        return import_module(f".{kind}.report", tasks.__name__)
    return None
