"""The manual is held against the product."""

import re
from pathlib import Path

import pandas as pd
import pytest

import polyarm
from docs.fill_reference import PAGES, filled, references
from polyarm.config import Config
from polyarm.design.assets import read_asset
from polyarm.design.loading import parse_design
from polyarm.learners import BUILT_IN, PARTS
from tests.support.manual import blocks, run_examples
from tests.support.pictures import picture
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
TEXT = {path.stem: path.read_text("utf-8") for path in PAGES}


def test_every_command_setting_and_column_is_in_the_manual():
    tables = references()
    assert [name for name in tables if f"<!-- reference: {name} -->" not in "".join(TEXT.values())] == []
    stale = [name for name, text in TEXT.items() if filled(text, tables) != text]
    assert not stale, "Run: python -m docs.fill_reference"


def test_every_variable_learner_and_result_is_in_the_manual():
    fits = polyarm.fit(polyarm.simulate("valence", "chance", participants=1), "chance", cross_validate=True)
    expected = {
        "server": re.findall(r'_variable\("(\w+)"', (ROOT / "app/config.py").read_text()),
        "models": [*BUILT_IN, *(f"+{name}" for name in PARTS)],
        "results": [*fits, *polyarm.compare(fits)],
    }
    assert [name for page, names in expected.items() for name in names if f"`{name}`" not in TEXT[page]] == []
    assert [name for name in polyarm.__all__ if f"polyarm.{name}" not in TEXT["python"]] == []


@pytest.mark.parametrize(
    "path",
    [*PAGES, ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md"],
    ids=lambda path: path.stem,
)
def test_links_lead_somewhere(path):
    prose = re.sub(r"`[^`\n]+`", "", path.read_text("utf-8"))
    for target, anchor in re.findall(r"\]\((?!https://)([^)#]*)#?([^)]*)\)", prose):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize(
    ("page", "result"),
    [
        pytest.param("analysis", "pooled/effects.csv", marks=pytest.mark.slow),
        pytest.param("python", "curve.png fits/draws-rw.csv", marks=pytest.mark.slow),
        pytest.param("planning", "power/power.csv", marks=pytest.mark.slow),
        pytest.param("extending", "own-fits/fits.csv", marks=pytest.mark.slow),
        ("own-data", "my-report/report.html"),
        ("hbayesdm", "fitted/pooled.csv"),
    ],
)
def test_examples_run(page, result, tmp_path):
    run_examples(page, tmp_path)
    assert all((tmp_path / name).stat().st_size for name in result.split())


@pytest.mark.slow
def test_replication_runs_from_a_terminal(tmp_path):
    with Server(Config(tmp_path / "data"), "--workers", "1") as server:
        run_examples("replicate", tmp_path, server.environment)
    assert (tmp_path / "fits/fits.csv").read_text().count("\n") == 1 + 4 * 2


def test_example_of_a_study_file_is_a_design():
    (_, arms), (_, questions) = blocks("study-file")
    assert parse_design(arms).under("calm").task.n_arms == 3
    assert parse_design(questions).questions[1].is_asked({"smokes": "Yes"})


def test_example_for_credit_is_a_design_without_pay():
    ((_, source),) = blocks("participants")
    assert parse_design(source).pay.bonus_pennies(10_000) == 0


@pytest.mark.slow
def test_own_design_runs_from_its_study_file_to_a_report(tmp_path):
    for animal, colour in {"fox": "orange", "owl": "brown", "cat": "grey", "fish": "blue"}.items():
        (tmp_path / f"{animal}.png").write_bytes(picture(colour))
    with Server(Config(tmp_path / "data"), "--workers", "1") as server:
        run_examples("own-design", tmp_path, server.environment)
    trials, people = (pd.read_csv(tmp_path / f"export/{name}.csv") for name in ("trials", "participants"))
    assert trials.groupby("block_type")["reward"].agg(set).to_dict() == {"gain": {0, 1}, "loss": {-1, 0}}
    assert people["version"].value_counts().to_dict() == {"gain loss": 3, "loss gain": 3}
    assert set(trials["picture_1"]) | set(trials["picture_2"]) == {
        "fox.png",
        "owl.png",
        "cat.png",
        "fish.png",
    }
    assert people["score_worry"].equals(
        people["answer_worry_1"] + people["answer_worry_2"] + 5 - people["answer_worry_3"]
    )
    assert people["bonus"].tolist() == pytest.approx((60 + people["total_reward"]) / 100)
    assert set(pd.read_csv(tmp_path / "report/fits.csv")["block_type"]) == {"gain", "loss"}


def test_recipes_and_examples_of_tasks_are_designs():
    recipes = re.findall(r"^\| [^`]+ \| (`\w+ = .+) \|$", TEXT["tasks"], re.MULTILINE)
    sources = [
        "\n".join(["[task]", 'kind = "bandit"', *re.findall(r"`(\w+ = [^`]+)`", each)]) for each in recipes
    ]
    sources += [code for language, code in blocks("tasks") if language == "toml"]
    sources.append('task = { kind = "bandit", schedule = "schedule.csv" }')
    table = next(code for language, code in blocks("tasks") if language == "csv").encode()
    assert len(recipes) == 5
    for source in sources:
        parse_design(
            source, files=lambda name: read_asset(name, table if name.endswith(".csv") else picture())
        )
