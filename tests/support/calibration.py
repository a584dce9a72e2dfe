"""Simulation-based calibration: a 95% interval holds a truth drawn from the prior 95% of the time."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from polyarm.analysis.analysing import open_table
from polyarm.analysis.options import Fitting
from polyarm.analysis.parallel import ONE_CORE
from polyarm.analysis.pooling.draws import as_data_tree
from polyarm.analysis.pooling.pooled import hierarchy_of
from polyarm.analysis.pooling.sampling import sample
from polyarm.progress import no_progress
from tests.support.tables import delta_learners, diffusing_learners

REWARD_SD = 0.5


def conditions(rng, people, trials):
    """Two conditions, each with its own mean and SD."""
    mu, sigma, effects = rng.normal(0, 1.5, 2), np.abs(rng.normal(size=(2, 2))), rng.normal(size=2)
    second = np.arange(people) % 2
    z = rng.normal(mu + second[:, None] * effects, sigma[second])
    truth = {"alpha": expit(z[:, 0]), "beta": np.exp(z[:, 1]) / REWARD_SD}
    table = delta_learners(truth["alpha"], truth["beta"], trials, rng, (0.7, 0.3))
    table["condition"] = table["participant"].str[1:].astype(int).mod(2).map({0: "a", 1: "b"})
    return table, {"models": "rw"}, truth, {"mu": mu, "sigma": sigma, "effects": effects}


def interaction(rng, people, trials):
    """The learning rate follows a cue that changes from trial to trial, a score, and their product."""
    mu, sigma, effects = rng.normal(0, 1.5, 2), np.abs(rng.normal(size=3)), rng.normal(size=3)
    worry, is_threat = rng.normal(size=people), rng.random((trials, people)) < 0.5
    worry = (worry - worry.mean()) / worry.std(ddof=1)
    level = rng.normal(mu[0] + effects[0] * worry, sigma[0])
    change = rng.normal(effects[1] + effects[2] * worry, sigma[2])
    truth = {"alpha": expit(level[:, None] + np.outer(change, [-0.5, 0.5]))}
    truth["beta"] = np.exp(rng.normal(mu[1], sigma[1], people)) / REWARD_SD
    table = delta_learners(expit(level + change * (is_threat - 0.5)), truth["beta"], trials, rng, (0.7, 0.3))
    table = table.assign(cue=np.where(is_threat, "threat", "safe").ravel(), worry=np.tile(worry, trials))
    population = {"mu": mu, "sigma": sigma[:2], "effects": np.column_stack([effects, effects * np.nan])}
    return table, {"models": "rw", "formula": "alpha ~ cue * worry"}, truth, population


def response_times(rng, people, trials):
    """The means' priors are narrowed to where people are, since a boundary of 20 would take minutes."""
    priors = {"alpha": (-0.5, 0.7), "beta": (0.5, 0.5), "boundary": (0, 0.25), "non_decision": (0, 0.25)}
    mu, sigma = rng.normal(*np.transpose(list(priors.values()))), np.abs(rng.normal(size=4))
    z = rng.normal(mu, sigma, (people, 4))
    truth = {"alpha": expit(z[:, 0]), "beta": np.exp(z[:, 1]) / REWARD_SD}
    truth |= {
        "boundary": (1.45 * np.exp(z[:, 2])).clip(0.05, 20),
        "non_decision": (0.3 * np.exp(z[:, 3])).clip(0, 10),
    }
    options = {"models": "rw+ddm", "prior": priors, "fix": {"q0": 0.5, "outliers": 0}}
    return diffusing_learners(trials, rng, **truth), options, truth, {"mu": mu, "sigma": sigma}


STUDIES = {each.__name__: each for each in (conditions, interaction, response_times)}


def calibrate(seed, people, trials, study="conditions"):
    """The share of the posterior that is below each true value, in one simulated study."""
    table, options, truth, population = STUDIES[study](np.random.default_rng(seed), people, trials)
    selection = open_table(table.assign(simulated="rw"), Fitting.of(**{"fix": {"q0": 0.5}} | options))
    hierarchy = hierarchy_of(selection, selection.models[0])
    # The prior of beta is in units of the rewards' SD, which would else be known only once they are drawn.
    hierarchy = replace(hierarchy, reward_sd=REWARD_SD)
    (posterior,) = sample([hierarchy], ONE_CORE, no_progress)
    draws = as_data_tree(hierarchy, posterior)["posterior"]
    kinds = {"mu": "group means", "sigma": "group SDs", "effects": "effects"}
    rows = [
        (kinds.get(name, "people"), share)
        for name, true in (truth | population).items()
        for share in np.where(
            np.isnan(true), np.nan, (draws[name].to_numpy() < true).mean(axis=(0, 1))
        ).ravel()
        if not np.isnan(share)
    ]
    return pd.DataFrame(rows, columns=["kind", "below"]).assign(
        seed=seed,
        is_covered=lambda own: own["below"].between(0.025, 0.975),
        has_converged=posterior.has_converged,
    )
