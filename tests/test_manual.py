"""The manual is held against the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import polyarm
from docs.fill_reference import PAGES, filled, references
from polyarm.config import Config
from polyarm.design.loading import parse_design
from polyarm.learners import ADD_ONS, BUILT_IN, find_learner
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
TEXT = {path.stem: path.read_text("utf-8") for path in PAGES}


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", TEXT[page], re.MULTILINE | re.DOTALL)


def test_every_command_setting_and_column_is_in_the_manual():
    tables = references()
    assert [name for name in tables if f"<!-- reference: {name} -->" not in "".join(TEXT.values())] == []
    stale = [name for name, text in TEXT.items() if filled(text, tables) != text]
    assert not stale, "Run: python -m docs.fill_reference"


def test_every_variable_learner_parameter_and_result_is_in_the_manual():
    fits = polyarm.fit(polyarm.simulate("restless", "chance", participants=1), "chance", cross_validate=True)
    learners = [find_learner(name + "+repeat+lapse+panel") for name in BUILT_IN]
    expected = {
        "deployment": re.findall(r'_variable\("(\w+)"', (ROOT / "app/config.py").read_text()),
        "methods": [
            *BUILT_IN,
            *(f"+{name}" for name in ADD_ONS),
            *(name for each in learners for name in each.declared),
        ],
        "analysis": [*fits, *polyarm.compare(fits)],
    }
    assert [name for page, names in expected.items() for name in names if f"`{name}`" not in TEXT[page]] == []
    assert [name for name in polyarm.__all__ if f"polyarm.{name}" not in TEXT["analysis"]] == []


@pytest.mark.parametrize(
    "path", [*PAGES, ROOT / "README.md", ROOT / "CONTRIBUTING.md"], ids=lambda path: path.stem
)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def run_examples(page, folder, environment=os.environ):
    environment = environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in blocks(page):
        name = re.match(r"# (\S+)\n", code)
        script = folder / (name[1] if name else "example")
        script.write_text(code.replace("source .venv/bin/activate\n", ""))
        if not name:
            program = {"sh": ["bash", "-e"], "python": [sys.executable]}[language]
            subprocess.run([*program, script], cwd=folder, env=environment, check=True)


@pytest.mark.parametrize(
    ("page", "result"),
    [("analysis", "curve.png"), ("planning", "power/power.csv"), ("extending", "own-fits/fits.csv")],
)
def test_examples_run(page, result, tmp_path):
    run_examples(page, tmp_path)
    assert (tmp_path / result).stat().st_size


def test_first_study_runs_from_a_terminal(tmp_path):
    with Server(Config(tmp_path / "data"), "--workers", "1") as server:
        run_examples("first-study", tmp_path, server.environment)
    assert (tmp_path / "fits/fits.csv").read_text().count("\n") == 1 + 4 * 2


def test_example_of_a_study_file_is_a_design():
    ((_, source),) = blocks("study-file")
    assert parse_design(source).under("calm").task.n_arms == 3
