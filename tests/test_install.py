"""Polyarm as a user installs it: in a clean environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from polyarm.config import Config
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
SOURCES = ["app", "migrations", "static", "templates", "pyproject.toml", "README.md", "LICENSE"]


def committed_copy(folder):
    for name in SOURCES:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)
    shutil.copy(ROOT / ".gitignore", folder)
    for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test":
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def test_wheel_and_git_url_give_the_same_whole_product(tmp_path, monkeypatch):
    (tmp_path / "source").mkdir()
    source, programs = committed_copy(tmp_path / "source"), tmp_path / "environment/bin"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tests.support.server.POLYARM", [programs / "polyarm"])
    monkeypatch.delitem(os.environ, "PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "environment"], check=True)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source], check=True)
    install = [
        programs / "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--constraint",
        ROOT / "requirements.txt",
    ]

    def installed_files(package):
        subprocess.run([programs / "pip", "uninstall", "--quiet", "--yes", "polyarm"], check=True)
        subprocess.run([*install, package], check=True)
        folder = next(programs.parent.glob("lib/*/site-packages/polyarm"))
        return {path: hash(path.read_bytes()) for path in folder.rglob("*") if path.is_file()}

    assert installed_files(f"git+{source.as_uri()}") == installed_files(next(tmp_path.glob("polyarm-*.whl")))
    with Server(Config(tmp_path / "data"), "--workers", "1", "--first-study", "restless") as server:
        assert httpx.get(f"{server.address}/static/tasks/restless.js").is_success
        link = server.run("study", "link", "restless", "--rehearsal").strip()
        assert "2 bots played 600 trials" in server.run("bots", link, "--participants", 2)
        server.run("export", "restless", "--rehearsal", "--out", "export")
        server.run("report", "export/trials.csv", "--models", "rw", "--out", "report")
    assert "2 of 2 participants kept" in Path("report/report.html").read_text()
