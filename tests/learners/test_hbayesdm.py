"""The manual's commands against hBayesDM's own Stan programs (CCS-Lab/hBayesDM, commit 9cbe245).

hbayesdm.json has an invented table for each task. For each model it has the values at which CmdStan 2.32 ran
the program, translated as the manual says, and the program's `log_lik`, as an NLL. That of `ts_par4` updates
the first arm twice, unlike the model that it samples, so the second update was taken out.
"""

import json
from pathlib import Path

import pandas as pd
import pytest

import polyarm

HERE = Path(__file__).parent
STAN = json.loads((HERE / "hbayesdm.json").read_text("utf-8"))
MANUAL = (HERE.parents[1] / "docs/reference/hbayesdm.md").read_text("utf-8").partition("## Its models")[2]


@pytest.mark.slow
@pytest.mark.parametrize("name", STAN["models"])
def test_likelihood_is_that_of_the_stan_program(name):
    case = STAN["models"][name]
    table = STAN["tables"][case["task"]]
    options = {"fix": case["fix"], "formula": case["formula"], "columns": table["columns"]}
    fits = polyarm.fit(pd.DataFrame(table["rows"]), case["model"], **options)
    assert (fits["n_params"][0], fits["nll"][0]) == (0, pytest.approx(case["nll"], abs=1e-4))


def test_manual_names_the_model_that_is_tested():
    rows = [row.split(" | ") for row in MANUAL.splitlines() if row.startswith("| `")]
    for name, case in STAN["models"].items():
        spellings = f"`{name}`", f"`bandit*arm_{name.partition('_')[2]}`"
        (model,) = (row[1] for row in rows if any(each in row[0] for each in spellings))
        assert model == f"`{case['model']}`"
