import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from pandas.testing import assert_frame_equal

import polyarm
from polyarm.learners import find_learner

DELTA_RULE = '''"""The delta rule again."""
from polyarm.learners import PER_ARM, Parameter

PARAMETERS = {"rate": Parameter(0, 1, (0.1, 0.5)), "beta": Parameter(0, 100, (1, 5), reward_power=-1)}
STATE = {"values": PER_ARM}

def logit(state, params, offer, arm):
    return params.beta * state.values[arm]

def learn(state, params, offer, outcome):
    error = outcome.reward - (outcome.chosen * state.values).sum()
    state.values += params.rate * error * outcome.chosen
'''


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(DELTA_RULE)
    return tmp_path / "mine.py"


@pytest.fixture(scope="module")
def trials():
    return polyarm.simulate("restless", "rw", participants=3)


def test_learner_in_the_released_form_fits_like_the_built_in_one_and_an_edit_counts_at_once(mine, trials):
    built_in = polyarm.fit(trials, "rw", fix={"q0": 0})["nll"].tolist()
    assert polyarm.fit(trials, str(mine))["nll"].tolist() == pytest.approx(built_in, abs=1e-4)
    mine.write_text(DELTA_RULE.replace("params.beta * ", "0 * "))
    assert polyarm.fit(trials, str(mine))["pseudo_r2"].tolist() == pytest.approx([0, 0, 0], abs=1e-9)


@pytest.mark.slow
def test_edited_built_in_learner_never_runs_from_the_compiled_copy_on_disk(tmp_path):
    package = shutil.copytree(Path(polyarm.__file__).parent, tmp_path / "copied")
    script = (
        "import pandas, copied.importing.reading as reading, copied.analysis.fitting as fitting\n"
        "trials = reading.read_table(pandas.DataFrame({'participant': 1, 'choice': [1, 2, 1], 'reward': "
        "1}))\n"
        "from copied.analysis.options import Fitting\n"
        "settings = fitting.FitSettings(Fitting(models=['rw'], fix={'alpha': 1, 'beta': 1, 'q0': 0}))\n"
        "print(fitting.fit(fitting.select(trials, settings))['nll'][0])"
    )

    def nll():
        return float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=os.environ))

    assert nll() == pytest.approx(2.69956, abs=1e-4)  # ln 2 + ln(1 + e) + ln 2
    equations = package / "learners/models/rw.py"
    equations.write_text(equations.read_text().replace("params.beta * ", "2 * params.beta * "))
    assert nll() == pytest.approx(3.51322, abs=1e-4)  # ln 2 + ln(1 + e²) + ln 2


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("params.beta * state", "params.bta * state", "line 8"),
        ("offer, arm):", "offer, arm)", "line 7"),
        ("offer, outcome):", "outcome):", "line 10"),
        ("(0, 1, (0.1", "(1, 0, (0.1", "line 4"),
        ("values[arm]", "values[arm + 1]", "line 8"),
        (
            "return params.beta * state.values[arm]",
            "return float(repr(params.beta * state.values[arm].item())[11:-1])",
            "line 8",
        ),
        ("def learn", "def lern", "add `def learn"),
    ],
)
def test_mistake_is_reported_at_its_line(mine, trials, right, wrong, message):
    mine.write_text(DELTA_RULE.replace(right, wrong))
    with pytest.raises(polyarm.PolyarmError, match=rf"mine\.py.*{message}"):
        polyarm.fit(trials, str(mine))


def test_released_learner_still_reads_features_and_the_panel(mine):
    mine.write_text(
        DELTA_RULE.replace("state.values[arm]\n", "(offer.x1[arm] + offer.x2[arm] + offer.initial[arm])\n")
        + 'NEEDS = {"one", "features"}'
    )
    trials = pd.DataFrame(
        {"participant": ["a"], "choice": 1, "reward": 1, "x1_1": 0.5, "x2_1": 0.25, "x1_2": 0, "x2_2": 0.25}
    )
    assert polyarm.fit(trials, str(mine), fix={"rate": 0, "beta": 2})["nll"][0] == pytest.approx(
        0.31326, abs=1e-5
    )  # ln(1 + 1/e)


def test_learner_in_the_plugin_folder_is_known_by_its_name_without_running_an_upload(mine, monkeypatch):
    (mine.parent / "plugins/ours").mkdir(parents=True)
    mine.rename(mine.parent / "plugins/ours/learner.py")
    monkeypatch.setenv("POLYARM_PLUGINS", str(mine.parent / "plugins"))
    assert list(find_learner("ours+lapse").parameters) == ["rate", "beta", "lapse"]


def test_fit_needs_no_folder_in_which_to_keep_compiled_code():
    script = (
        "from polyarm.learners.jit import compiled\nfrom polyarm.learners.responses import "
        "exp_minus\nprint(compiled()(exp_minus)(0.0))"
    )
    nowhere = os.environ | {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    assert subprocess.check_output([sys.executable, "-c", script], env=nowhere).strip() == b"1.0"


def test_file_is_run_only_where_the_caller_allows_it(mine):
    with pytest.raises(polyarm.PolyarmError, match="only on the command line"):
        find_learner(str(mine))


@pytest.mark.filterwarnings("ignore:The LOOIC")
@pytest.mark.slow
def test_dask_cluster_gives_what_one_core_gives_with_an_own_learner(mine, trials):
    models = f"rw,{mine}"
    recovery = {"design": "restless", "models": models, "participants": 12}
    power = {"design": "restless", "models": models, "participants": [10], "trials": [10], "population": 20}
    with LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        assert_frame_equal(
            polyarm.fit(trials, models, scheduler=address), polyarm.fit(trials, models, jobs=1)
        )
        there, here = (
            polyarm.pool(trials.query("trial < 20"), str(mine), **each)
            for each in ({"scheduler": address}, {"jobs": 1})
        )
        assert_frame_equal(there.participants, here.participants)
        for function, options, table in (polyarm.recover, recovery, "fits"), (polyarm.power, power, "power"):
            there, here = function(**options, scheduler=address), function(**options, jobs=1)
            assert_frame_equal(there.tables[table], here.tables[table])
        assert cluster.scheduler.n_tasks >= 3


def test_learner_reads_any_column_and_sees_across_contexts_and_a_wrong_index_has_a_line(tmp_path):
    (file := tmp_path / "stages.py").write_text(
        "from polyarm.learners import NUMBER, Parameter\n"
        "PARAMETERS = {'mu': Parameter(0, 9, (1, 2))}\n"
        "STATE = {'paid': 2}\n"
        "READS, SEES_CONTEXTS = {'stage': NUMBER}, True\n"
        "def logit(state, params, offer, arm):\n"
        "    return params.mu * state.paid[1] * arm\n"
        "def learn(state, params, offer, outcome):\n"
        "    state.paid[int(offer.stage) - 1] = outcome.reward\n"
    )
    trials = pd.DataFrame(
        {"context": list("abab"), "stage": [1, 2, 1, 2], "choice": [1, 2, 2, 1], "reward": [0, 1, 0, 0]}
    )
    trials = pd.concat(trials.assign(participant=name) for name in "xyz")
    nll = 2 * np.log(2) + np.log1p(np.exp(-2)) + np.log1p(np.exp(2))
    assert polyarm.fit(trials, str(file), fix={"mu": 2})["nll"][0] == pytest.approx(nll)
    draws = polyarm.pool(trials, str(file)).posteriors["stages"]["posterior"]
    assert (draws["own_mu"].shape, draws["mu"].shape) == ((4, 1000, 3), (4, 1000, 1))
    with pytest.raises(polyarm.PolyarmError, match="line 8: IndexError"):
        polyarm.fit(trials.assign(stage=trials["stage"] + 5 * (trials["participant"] == "z")), str(file))
