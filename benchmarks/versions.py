"""Running this working tree and an earlier commit side by side, on the same libraries."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from polyarm.config import Config
from tests.support.server import Server

from .environments import ENVIRONMENTS

ROOT = Path(__file__).parent.parent
# A child starts with its parent's memory on record, so a small process in between takes the measure.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Version:
    root: Path
    variables: dict[str, str]

    @classmethod
    def of_working_tree(cls) -> "Version":
        return cls(ROOT, {"PYTHONDONTWRITEBYTECODE": ""})

    @classmethod
    def of_commit(cls, commit: str) -> "Version":
        root = ENVIRONMENTS / commit
        if not (root / "installed").exists():
            root.mkdir(parents=True, exist_ok=True)
            files = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-xC", root], input=files, check=True)
            install = ["install", "-qq", "--no-deps", "--target", root / "installed", root]
            subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        return cls(root, {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPATH": str(root / "installed")})

    def python(self, *arguments: object, **variables: str) -> Cost:
        """Run Python to its end, and return what that cost, with the processes that it started."""
        started = time.perf_counter()
        said = self._run(["-c", MEASURE, sys.executable, *arguments], variables)
        cpu_seconds, kilobytes = map(float, said.split())
        return Cost(time.perf_counter() - started, cpu_seconds, kilobytes / 1024)

    def command(self, *arguments: object, **variables: str) -> Cost:
        return self.python("-m", "polyarm", *arguments, **variables)

    def evaluate(self, script: str, **variables: str) -> Any:
        """Run a script beside this version's own tests and benchmarks, and return the JSON that it prints."""
        return json.loads(self._run(["-c", script], variables))

    def server(self, config: Config, *options: str, **variables: str) -> Server:
        return Server(config, *options, **self.variables, **variables)

    def _run(self, arguments: list[object], variables: dict[str, str]) -> str:
        done = subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=self.root,
            env=os.environ | self.variables | variables,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout
