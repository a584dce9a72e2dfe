"""Peers pin libraries that clash with ours, so each gets an environment of its own."""

import subprocess
import sys
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
ENVIRONMENTS = Path(__file__).parent.parent / "build" / "peers"


def programs_of(name: str, *requirements: str) -> Path:
    folder = ENVIRONMENTS / name
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-qq", *requirements], check=True)
        (folder / "ready").touch()
    return folder / "bin"
