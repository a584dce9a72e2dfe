"""Studies in which a claim of the report is false, to count how often the report makes it."""

import numpy as np
import pandas as pd

from polyarm.analysis.analysing import Analysed
from polyarm.analysis.fitting import FitSettings, Selection
from polyarm.analysis.options import Fitting
from polyarm.analysis.presentation.parts import Table
from polyarm.analysis.report import kinds_of_trial, learning, ranks, responding
from polyarm.analysis.report.designs.combinatorial import regression
from polyarm.analysis.report.designs.contextual import choices_in_test
from polyarm.analysis.report.results import Results
from polyarm.analysis.statistics import correlation
from tests.support.tables import guessers

STUDIES_AT_ONCE = 20


def p_values(section, trials, table, column="p", where=None):
    """Each study is a condition of one table, which a section tests by itself."""
    trials = trials.assign(
        excluded="", timed_out=0, block=trials.get("block", 1), trial=trials["trial"].astype(int)
    )
    trials = trials.sort_values(["participant", "trial"], ignore_index=True)
    analysed = Analysed(Selection(FitSettings(Fitting()), trials), pd.DataFrame(), pd.DataFrame())
    results = Results(analysed, trials)
    rows = next(part.rows for part in section(results) if isinstance(part, Table) and part.name == table)
    return (rows.query(where) if where else rows)[column].to_numpy()


def studies(rng, people, trials, **options):
    table = guessers(people * STUDIES_AT_ONCE, trials, rng, **options)
    return table.assign(
        condition=(table["participant"] // people).astype(str), participant=table["participant"].astype(str)
    )


def turning_more_on(rng, people):
    """Subsets by people who never heed a reward, but come to choose every arm more often."""
    table = studies(rng, people, 30, arms=4).drop(columns="choice")
    leanings = rng.random((people * STUDIES_AT_ONCE, 4))[table["participant"].astype(float).astype(int)]
    is_on = 0.5 * leanings + 0.5 * rng.random((len(table), 4)) < 0.3 + table[["trial"]].to_numpy() / 60
    return table.assign(**{f"chosen_{arm + 1}": is_on[:, arm].astype(float) for arm in range(4)})


def sticky(rng, people):
    return studies(rng, people, 40, stay=0.7)


def two_types(rng, people):
    table = sticky(rng, people)
    return table.assign(block_type=np.where(table["trial"] > 20, "late", "early"))


def condition_in_anova(rng, people):
    found = []
    for _ in range(STUDIES_AT_ONCE // 4):
        table = guessers(people, 60, rng, arms=4, stay=0.7)
        table = table.assign(
            condition=(table["participant"] % 2).astype(str), participant=table["participant"].astype(str)
        )
        found += list(p_values(ranks.by_bin, table, "rank-anova"))
    return np.array(found)


CLAIMS = {
    "people favoured the best arm": lambda rng, n: p_values(learning.curve, sticky(rng, n), "learning-test"),
    "people favoured the best arm, among subsets": lambda rng, n: p_values(
        learning.curve, turning_more_on(rng, n), "learning-test"
    ),
    "the regression's slope": lambda rng, n: p_values(
        regression, sticky(rng, n), "learning-regression", "p_clustered"
    ),
    "exploration is directed": lambda rng, n: p_values(
        ranks.after_switches, studies(rng, n, 40, arms=10, explore=0.3), "first-tries"
    ),
    "types of block differ": lambda rng, n: p_values(
        kinds_of_trial.by_block_type, two_types(rng, n), "block-types"
    ),
    "staying follows a win": lambda rng, n: p_values(responding.staying, sticky(rng, n), "staying-test"),
    "the test's best arm is preferred": lambda rng, n: p_values(
        choices_in_test,
        studies(rng, n, 30, arms=3, stay=0.5).assign(phase="test"),
        "test-choices",
        where="arm == 'dominating'",
    ),
    "the ANOVA's effects": condition_in_anova,
    "a rank correlation": lambda rng, n: np.array(
        [
            correlation(pd.Series(rng.normal(size=n)), pd.Series(rng.exponential(size=n)), ranks=True)[1]
            for _ in range(STUDIES_AT_ONCE)
        ]
    ),
}


def false_alarms(claim, people, count, seed=0):
    """Whether p < 0.05, in at least `count` such studies. One that gives no p makes no claim."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < count:
        found += list(CLAIMS[claim](rng, people) < 0.05)
    return np.array(found)
