"""Studies of people who are not the fitted model, to count the false findings and the true ones."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from polyarm.analysis import fitting
from polyarm.analysis.analysing import open_table
from polyarm.analysis.fitting.comparison import with_winners
from polyarm.analysis.options import Fitting
from polyarm.analysis.parallel import ONE_CORE
from polyarm.analysis.pooling import pool
from tests.support.mechanisms import BLOCKS, MECHANISMS, people_with, usual_people
from tests.support.tables import delta_learners

TRIALS = 100


class Study(NamedTuple):
    trials: pd.DataFrame
    options: dict
    true: frozenset = frozenset()
    """The findings that are so: a parameter that has an effect, "contrast", or a learner that wins."""
    tolerated: frozenset = frozenset()
    """Others that are no mistake."""
    about: str = ""
    """The mechanism that was drawn for its people, if any."""


def people(rng, count=40, spread=0.6, shift=0, beta=4, **others):
    alpha = expit(rng.normal(-0.6 + shift, spread, count))
    return delta_learners(alpha, beta * rng.lognormal(0, 0.3, count), TRIALS, rng, **others)


def labelled(trials, **columns):
    return trials.assign(**{name: np.tile(values, TRIALS) for name, values in columns.items()})


def groups(trials, is_patient):
    return labelled(trials, condition=np.where(is_patient, "patient", "control"))


HALF = np.arange(40) < 20


def sticky_patients(rng):
    trials = groups(people(rng, stay=rng.normal(1.2 * HALF, 0.2)), HALF)
    return Study(trials, {"models": "rw,rw+repeat"}, {"stay", "rw+repeat"}, {"rw"})


def sticky_patients_under_plain_rw(rng):
    return Study(sticky_patients(rng).trials, {"models": "rw"})


def biased_patients(rng):
    return Study(groups(people(rng, side=rng.normal(0, 0.1 + 1.5 * HALF)), HALF), {"models": "rw"})


def anxious_guessers(rng):
    guesses = np.arange(60) < 6
    trials = labelled(people(rng, 60, beta=4 * ~guesses), anxiety=rng.normal(2 * guesses))
    return Study(trials, {"models": "rw", "effects": "anxiety"})


def variable_patients(rng):
    is_patient = np.arange(48) < 12
    return Study(groups(people(rng, 48, np.where(is_patient, 1.5, 0.3)), is_patient), {"models": "rw"})


def skewed_rewards(rng):
    return Study(groups(people(rng, skew=0.7), HALF), {"models": "rw"})


def skewed_scores(rng):
    trials = labelled(people(rng), symptoms=rng.lognormal(0, 1, 40).round(1))
    return Study(trials, {"models": "rw", "effects": "symptoms"})


def sticky_people_with_one_rate(rng):
    trials = people(rng, 30, stay=rng.normal(0.8, 0.3, 30))
    return Study(trials, {"models": "rw,rw+repeat,rw-dual"}, {"rw+repeat"})


def sticky_people_under_two_rates(rng):
    return Study(sticky_people_with_one_rate(rng).trials, {"models": "rw-dual"})


def two_rates(rng):
    trials = people(rng, spread=0.3, shift=0.3, alpha_negative=expit(rng.normal(-1.7, 0.3, 40)))
    return Study(trials, {"models": "rw,rw-dual"}, {"rw-dual", "contrast"})


def faster_patients_who_stay(rng):
    trials = groups(people(rng, shift=1.2 * HALF, stay=rng.normal(0.5, 0.3, 40)), HALF)
    return Study(trials, {"models": "rw,rw+repeat"}, {"alpha"}, {"rw+repeat"})


def real_score_among_guessers(rng):
    guesses, anxiety = np.arange(60) < 6, rng.lognormal(0, 0.5, 60)
    trials = people(rng, 60, shift=1.2 * np.log(anxiety), beta=4 * ~guesses)
    return Study(labelled(trials, anxiety=anxiety), {"models": "rw", "effects": "anxiety"}, {"alpha"})


def drawn_mechanism(rng, without=()):
    name = rng.choice([name for name in MECHANISMS if name not in without])
    return name, MECHANISMS[name](rng, 40)


# Where one group has such a mechanism, it is no mistake to say that its rate or its consistency differs.
OF_THE_RATE, OF_CONSISTENCY = ("dual", "falling", "surprise", "bayesian"), ("tiring", "noisy learning")
ON_DRUG = (np.arange(BLOCKS)[:, None] + np.arange(40)) % 2


def in_groups(trials):
    return trials.assign(condition=np.where(HALF[trials["participant"]], "patient", "control"))


def with_drug(trials):
    return trials.assign(drug=np.where(ON_DRUG[trials["block"] - 1, trials["participant"]], "on", "off"))


def any_mechanism_and_one_rate(rng):
    name, strength = drawn_mechanism(rng, ["dual"])
    return Study(people_with(rng, *usual_people(rng), {name: strength}), {"models": "rw-dual"}, about=name)


def any_mechanism_in_patients(rng):
    name, strength = drawn_mechanism(rng, OF_THE_RATE)
    trials = in_groups(people_with(rng, *usual_people(rng), {name: strength * HALF}))
    return Study(
        trials, {"models": "rw"}, tolerated={"beta"} if name in OF_CONSISTENCY else set(), about=name
    )


def any_mechanism_on_a_drug(rng):
    name, strength = drawn_mechanism(rng, OF_THE_RATE)
    trials = with_drug(people_with(rng, *usual_people(rng), {name: strength * ON_DRUG}))
    return Study(trials, {"models": "rw", "formula": "alpha ~ drug"}, about=name)


def any_mechanism_and_two_rates(rng):
    name, strength = drawn_mechanism(rng, ["dual", "bayesian"])
    trials = people_with(rng, *usual_people(rng), {name: strength, "dual": MECHANISMS["dual"](rng, 40)})
    return Study(trials, {"models": "rw-dual"}, {"contrast"}, about=name)


def any_mechanism_and_faster_patients(rng):
    (name, strength), (alpha, beta) = drawn_mechanism(rng), usual_people(rng)
    trials = in_groups(people_with(rng, expit(logit(alpha) + 1.4 * (HALF - 0.5)), beta, {name: strength}))
    return Study(trials, {"models": "rw"}, {"alpha"}, about=name)


def any_mechanism_and_a_slowing_drug(rng):
    (name, strength), (alpha, beta) = drawn_mechanism(rng), usual_people(rng)
    trials = with_drug(people_with(rng, expit(logit(alpha) - (ON_DRUG - 0.5)), beta, {name: strength}))
    return Study(trials, {"models": "rw", "formula": "alpha ~ drug"}, {"alpha"}, about=name)


STUDIES = {
    each.__name__: each
    for each in (
        *(sticky_patients, sticky_patients_under_plain_rw, biased_patients, anxious_guessers),
        *(variable_patients, skewed_rewards, skewed_scores, sticky_people_with_one_rate),
        *(sticky_people_under_two_rates, two_rates, faster_patients_who_stay, real_score_among_guessers),
        *(any_mechanism_and_one_rate, any_mechanism_in_patients, any_mechanism_on_a_drug),
        *(any_mechanism_and_two_rates, any_mechanism_and_faster_patients, any_mechanism_and_a_slowing_drug),
    )
}


def judged(name, seed):
    """The false findings that the analysis states, and the true ones that it misses."""
    study = STUDIES[name](np.random.default_rng(seed))
    selection = open_table(study.trials, Fitting.of(**study.options))
    pooled, stated = pool(selection, ONE_CORE), set()
    if len(selection.models) > 1:
        alone = fitting.compare(fitting.fit(selection, workers=ONE_CORE))
        both = pd.concat([alone, with_winners(alone.merge(pooled.evidence))])
        stated |= set(both.query("wins == 1")["model"])
    stated |= set(pooled.effects.query("stated == 1")["parameter"])
    stated |= {"contrast"} if pooled.contrasts["stated"].any() else set()
    about = f" with {study.about}" if study.about else ""
    mistakes = stated - set(study.true) - set(study.tolerated), set(study.true) - stated
    return tuple({f"{finding}{about}" for finding in each} for each in mistakes)
