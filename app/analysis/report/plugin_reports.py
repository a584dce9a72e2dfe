"""What a lab's own task adds to a report. Its `report.py` may have any of:

- `TOPICS`: further sections;
- `method(task)`: the task in a few sentences;
- `baselines(trials, task)`: what can be earned without learning. `task` is None without a study file.
"""

from importlib import import_module
from types import ModuleType

import pandas as pd

from ... import tasks
from ...design.schema import Design


def plugin_report(trials: pd.DataFrame, design: Design | None) -> ModuleType | None:
    """Return the `report` module of the study's task, or None if it has none.

    Without a study file, the task is recognised by its own columns in the table.
    """
    stems = {str(column).rstrip("0123456789").removesuffix("_") for column in trials} | set(trials)
    owners = (kind for kind, task in tasks.task_kinds().items() if stems.intersection(task.own_columns))
    kind = design.task.kind if design else next(owners, "")
    if kind and (tasks.task_folders()[kind] / "report.py").is_file():
        return import_module(f".{kind}.report", tasks.__name__)
    return None
