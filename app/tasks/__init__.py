"""The rules of each bandit. A module here that defines a `Task` is a task, named after its file."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from .task import Task


@cache
def task_kinds() -> dict[str, type[Task]]:
    """Every task, by the name that a study file gives as `task.kind`."""
    for module in iter_modules(__path__):
        import_module(f".{module.name}", __name__)
    return {task.__module__.rpartition(".")[2]: task for task in Task.__subclasses__()}
