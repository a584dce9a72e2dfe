"""Polyarm as a user installs it: in a clean environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement

from polyarm.config import Config
from tests.support.manual import save_examples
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


def declared_needs(name, extras=()):
    for need in map(Requirement, distribution(name).requires or []):
        if not need.marker or any(need.marker.evaluate({"extra": extra}) for extra in ["", *extras]):
            yield need.name
            yield from declared_needs(need.name, need.extras)


def lend_libraries(site_packages):
    """Only those that Polyarm asks for. Fetching them again would take a minute."""
    for library in map(distribution, set(declared_needs("polyarm"))):
        for top in {file.parts[0] for file in library.files} - {"..", "__pycache__"}:
            if not (site_packages / top).exists():
                (site_packages / top).symlink_to(library.locate_file(top))


@pytest.mark.slow
def test_wheel_and_git_url_give_the_same_whole_product(tmp_path, monkeypatch):
    (tmp_path / "source").mkdir()
    source, programs = committed_copy(tmp_path / "source"), tmp_path / "environment/bin"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tests.support.server.POLYARM", [programs / "polyarm"])
    monkeypatch.delitem(os.environ, "PYTHONPATH", raising=False)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "environment"], check=True)
    lend_libraries(site_packages := next(programs.parent.glob("lib/*/site-packages")))
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", source], check=True)
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", programs / "python"]

    def installed_files(package):
        subprocess.run([*pip, "uninstall", "--yes", "polyarm"], check=True)
        subprocess.run([*pip, "install", "--no-compile", package], check=True)
        folder = site_packages / "polyarm"
        return {path: hash(path.read_bytes()) for path in folder.rglob("*") if path.is_file()}

    assert installed_files(f"git+{source.as_uri()}") == installed_files(next(tmp_path.glob("polyarm-*.whl")))
    save_examples("extending", tmp_path)  # the manual's own task, which no installed file knows
    monkeypatch.setenv("POLYARM_PLUGINS", "plugins")
    with Server(Config(tmp_path / "data"), "--workers", "1", "--first-study", "berries") as server:
        for file in "restless.js", "bandit.css", "berries.js":
            assert httpx.get(f"{server.address}/static/tasks/{file}").is_success
        server.run("study", "add", "scheduled", "--name", "scheduled")
        link = server.run("study", "link", "berries", "--rehearsal").strip()
        assert "4 bots played 240 trials" in server.run("bots", link, "--participants", 4)
        server.run("export", "berries", "--rehearsal", "--out", "export")
        server.run("report", "export/trials.csv", "--pool", "--out", "report")
    report = Path("report/report.html").read_text()
    assert "4 of 4 participants kept" in report
    assert "How full the bushes were" in report
    assert Path("report/pooled.csv").stat().st_size
