import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

from polyarm.cli import main

HEAVY = {"pandas", "scipy", "matplotlib", "numba", "statsmodels"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def imported_by(script, folder):
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{script}\nimport sys; print(*sys.modules)"], cwd=folder, text=True
    )
    return set(listing.split())


def test_help_imports_no_slow_library(tmp_path):
    script = "from polyarm.cli import main; main(['--help'], standalone_mode=False)"
    assert not imported_by(script, tmp_path) & (HEAVY | {"flask", "sqlalchemy"})


def test_server_imports_no_analysis_library(tmp_path):
    assert not imported_by("from polyarm.web import create_app; create_app()", tmp_path) & HEAVY


@pytest.mark.parametrize(
    "script",
    [
        "import polyarm; polyarm.fit('trials.csv', 'rw')",
        "from polyarm.cli import main; main('fit trials.csv --out fits'.split(), standalone_mode=False)",
    ],
)
def test_separate_fits_import_nothing_for_drawing_sampling_or_testing(run, tmp_path, script):
    run("simulate two-pictures --model rw --participants 3 --out trials.csv")
    imported = imported_by(script, tmp_path)
    assert "numba" in imported
    assert not imported & {"matplotlib", "scipy.stats", "scipy.optimize", "polyarm.analysis.pooling"}


def test_fit_follows_the_study_file_beside_the_table_and_says_what_it_read(run, tmp_path):
    (tmp_path / "study.toml").write_text(run("study template combinatorial").stdout)
    run("simulate study.toml --model pg --participants 2 --out trials.csv")
    said = run("fit trials.csv --out fits").stdout
    assert "Read 2 participants, 4 blocks, 4 arms" in said and "taken from the study file" in said
    assert pd.read_csv("fits/fits.csv")["n_trials"].tolist() == [180] * 4
    run("fit trials.csv --blocks all --models chance --out fits")
    assert pd.read_csv("fits/fits.csv")["n_trials"].tolist() == [240] * 2


def test_fit_names_the_columns_that_it_did_not_use(run, tmp_path):
    (tmp_path / "mine.csv").write_text("subject,Mood,choice,reward\na,1,1,3\na,2,2,1\n")
    assert "Columns that no fit reads: Mood." in run("fit mine.csv --models rw --out out").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit bad.csv --out out", 'bad.csv, row 3: reward is "12,5x"'),
        ("report bad.csv --column reward=gain --out out", "no column gain"),
        ("fit bad.csv --fix alpha --out out", "NAME=VALUE"),
        ("simulate restless --model pgg --out out", 'no learner "pgg"'),
        ("simulate restless --model pg --param eta=-7 --out out", "eta"),
        ("recover nowhere.toml --out out", "neither a file nor a preset"),
        ("power restless --participants ten --out out", "whole numbers"),
        ("export nothing --out out", 'no study named "nothing"'),
        ("pay nothing --out out", 'no study named "nothing"'),
        ("bots http://127.0.0.1:9/play/live", "only a rehearsal link"),
        ("backup out", "no study to back up"),
    ],
)
def test_failure_says_what_is_wrong_and_leaves_no_output(run, tmp_path, line, message):
    (tmp_path / "bad.csv").write_text('participant,choice,reward\na,1,3\na,2,"12,5x"\n')
    result = run(line)
    assert result.exit_code != 0
    assert message in result.stderr
    assert not (tmp_path / "out").exists()
