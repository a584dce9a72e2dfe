import numpy as np
import pytest

import polyarm
from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.analysis.searching import find_misses
from tests.support.mechanisms import PARTS, people_with, usual_people


def people(*parts, count=20):
    rng = np.random.default_rng(0)
    return people_with(
        rng, *usual_people(rng, count), {name: PARTS[name](rng, count) for name in parts}, arms=3
    )


@pytest.mark.slow
def test_search_finds_the_planted_parts_and_reports_its_path():
    report = polyarm.report(people("forget", "repeat"), "rw", search=True)
    steps = report.tables["search"]
    assert steps.query("taken == 1")["model"].iloc[[0, -1]].tolist() == ["rw", "rw+forget+repeat"]
    assert report.tables["comparison"]["model"].tolist() == ["rw", "rw+forget+repeat"]
    assert "the data support rw+forget+repeat best" in report.findings[0] and "search-steps" in report.figures
    assert "models after seeing the data" in report.text()


@pytest.mark.slow
def test_search_adds_nothing_for_people_who_are_the_delta_rule():
    analysed = polyarm.analyse(people(), "rw", search=True)
    assert analysed.searched.best == "rw" and len(analysed.comparison) == 1


@pytest.mark.parametrize(("parts", "is_clear"), [((), False), (("kernel",), True)])
def test_model_is_said_to_miss_something_only_where_it_does(parts, is_clear):
    trials = people(*parts)
    misses = find_misses(open_table(trials, Fitting.of(models="rw")), polyarm.fit(trials, "rw"))
    assert misses.is_clear == is_clear and misses.explained > 0.1


def test_search_of_too_few_people_is_refused():
    with pytest.raises(polyarm.PolyarmError, match="needs 3 or more"):
        polyarm.fit(people(count=2), "rw", search=True)
