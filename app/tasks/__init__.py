"""Each bandit is a folder, here or under POLYARM_PLUGINS, whose `rules.py` names its TASK."""

import os
import re
from functools import cache
from importlib import import_module
from pathlib import Path

from ..errors import PolyarmError
from ..plugins import plugin_files
from .record import Input
from .task import Task

# Here, so that a worker which is handed a plugin's task can import its class before it has asked for any.
__path__.extend(str(Path(root).resolve()) for root in [os.environ.get("POLYARM_PLUGINS")] if root)


@cache
def task_folders() -> dict[str, Path]:
    """Return the folder of each built-in and plugin task, by the name that `task.kind` gives it."""
    here = Path(__file__).parent
    plugins, taken = plugin_files("rules.py"), {path.stem for path in here.iterdir()}
    for kind, rules in plugins.items():
        if kind in taken or not re.fullmatch(r"[A-Za-z][\w-]*", kind):
            raise PolyarmError(
                f"{rules.parent} needs a name of letters, digits, _ and - that Polyarm does not use."
            )
        if not rules.with_name("script.js").is_file():
            raise PolyarmError(f"{rules.parent} has no script.js, which draws the task; add one.")
    built_in = {rules.parent.name: rules for rules in sorted(here.glob("*/rules.py"))}
    return {kind: rules.parent for kind, rules in (built_in | plugins).items()}


@cache
def task_kinds() -> dict[str, type[Task]]:
    return {kind: _task(kind, folder / "rules.py") for kind, folder in task_folders().items()}


def _task(kind: str, rules: Path) -> type[Task]:
    task = getattr(import_module(f".{kind}.rules", __name__), "TASK", None)
    if not (isinstance(task, type) and issubclass(task, Task)):
        raise PolyarmError(f"{rules} names no task; end it with TASK = YourSubclassOfTask.")
    if missing := sorted(task.__abstractmethods__):
        raise PolyarmError(f"{rules}: {task.__name__} lacks {' and '.join(missing)}, which every task needs.")
    return task


def all_inputs() -> dict[str, Input]:
    """Return every input that any task declares, such as the arms' features, by its name."""
    return {name: declared for task in task_kinds().values() for name, declared in task.inputs.items()}
