"""Each part against its equation, written out again here, and how parts combine."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_softmax

import polyarm
from polyarm.analysis.analysing import open_table
from polyarm.analysis.fitting.histories import offers
from polyarm.analysis.fitting.objective import Objective
from polyarm.analysis.options import Fitting
from polyarm.learners import BUILT_IN, PARTS, find_learner
from polyarm.learners.assembly import parameters_of_learning
from polyarm.learners.compiled import value_names
from polyarm.learners.finding import further_parts
from polyarm.learners.player import Player

VALUES = {
    **{"alpha": 0.3, "beta": 0.4, "q0": 0.25, "curvature": 0.6, "loss_aversion": 1.8, "utility_unit": 1},
    **{"alpha_positive": 0.4, "alpha_negative": 0.15, "fall": 0.2, "alpha_surprise": 0.3, "surprise_unit": 6},
    **{"fictive": 0.5, "forget": 0.1, "decay": 0.2, "stay": 0.7, "alpha_unchosen": 0.2, "alpha_range": 0.3},
    **{"after_win": 0.8, "after_loss": -0.4, "lasting": 0.6, "win_from": 0, "range_unit": 1},
}
MODELS = [
    "rw+utility+dual+falling+fictive+forget+repeat",
    "rw+sensitivity+surprise+unchosen+decay+perseverance",
    "rw+utility+range+unchosen",
    "rw+product+dual+fictive",
]


def mixed_pairs(trials=90):
    """Random choices between two of four arms, which win and lose. Half the trials show the other arm too."""
    rng = np.random.default_rng(0)
    offered = np.array([rng.permutation(4)[:2] for _ in range(trials)])
    draws, choice = (
        rng.choice([-3, -1, 0, 1, 4], (trials, 4)),
        offered[range(trials), rng.integers(2, size=trials)],
    )
    table = pd.DataFrame({"participant": "a", "choice": choice + 1, "reward": draws[range(trials), choice]})
    table[["offered_1", "offered_2"]] = offered + 1
    is_shown = (offered[:, :, None] == range(4)).any(axis=1) & (np.arange(trials) % 2 == 0)[:, None]
    table[[f"shown_{arm}" for arm in range(1, 5)]] = np.where(is_shown, draws, np.nan)
    table[[f"amount_{arm}" for arm in range(1, 5)]] = rng.integers(1, 9, (trials, 4))
    return table


def log_chances(model, trials):
    has, v = set(model.split("+")), pd.Series(VALUES)
    q0 = 0.5 if "product" in has else v.q0
    q, stayed, pull, seen, attention = np.full(4, q0), np.zeros(4), np.zeros(4), np.zeros(4), np.ones(4)
    high, low = np.full(4, q0), np.full(4, q0)
    for row in trials.to_dict("records"):
        pair, c = [row["offered_1"] - 1, row["offered_2"] - 1], row["choice"] - 1
        other = sum(pair) - c
        amounts = np.array([row[f"amount_{arm}"] for arm in range(1, 5)])
        z = v.beta * q * (amounts if "product" in has else 1) + v.stay * stayed * ("repeat" in has) + pull
        yield log_softmax(z[[c, other]])[0]
        stayed[c], stayed[other] = 1, 0
        if "perseverance" in has:
            pull[pair] *= v.lasting
            pull[c] += v.after_win if row["reward"] >= 0 else v.after_loss
        u = np.array([row["reward"], row[f"shown_{other + 1}"]])
        if "utility" in has:
            u = np.sign(u) * np.abs(u) ** v.curvature
        if has & {"utility", "sensitivity"}:
            u = np.where(u < 0, v.loss_aversion * u, u)
        if "product" in has:
            u = np.abs(np.sign(u))
        if "range" in has:
            high[pair] += v.alpha_range * (np.nanmax(u) - high[pair]).clip(min=0)
            low[pair] += v.alpha_range * (np.nanmin(u) - low[pair]).clip(max=0)
            u = q0 + (u - low[[c, other]]) / (1 + (high - low)[[c, other]])
        error = u[0] - q[c]
        rate = (v.alpha_positive if error > 0 else v.alpha_negative) if "dual" in has else v.alpha
        rate *= attention[c] / (1 + v.fall * seen[c] * ("falling" in has))
        q[c] += rate * error
        seen[c] += 1
        if "surprise" in has:
            attention[c] += v.alpha_surprise * (min(abs(error) / v.surprise_unit, 1) - attention[c])
        if "unchosen" in has and not np.isnan(u[1]):
            q[other] += v.alpha_unchosen * (u[1] - q[other])
        if "fictive" in has:
            q[other] += v.fictive * rate * (2 * q0 - u[0] - q[other])
        rest = np.arange(4) != c
        q[rest] += v.forget * (q0 - q[rest]) * ("forget" in has)
        q[rest] *= 1 - v.decay * ("decay" in has)


def values_of(model):
    return {name: VALUES[name] for name in find_learner(model).declared if name in VALUES}


@pytest.mark.parametrize("model", MODELS)
def test_parts_follow_their_equations_when_fitted_and_when_simulated(model):
    trials, values = mixed_pairs(), values_of(model)
    expected = list(log_chances(model, trials))
    selection = open_table(trials, Fitting.of(models=model, fix=values))
    (history,), learner = selection.histories, selection.models[0].learner
    assert Objective(selection.models[0], history).nll({}) == pytest.approx(-sum(expected))

    player, found = Player(learner, "one", values, np.random.default_rng(0)), []
    for offer, row in zip(offers(selection.trials, history, learner), trials.to_dict("records"), strict=True):
        player.choose(offer._replace(forced_arm=row["choice"]))
        found.append(player._probabilities[row["choice"] - 1])
        player.learn(row["reward"], {arm: row[f"shown_{arm}"] for arm in range(1, 5)})
    assert np.log(found) == pytest.approx(expected)


def test_one_loop_with_every_part_serves_each_combination():
    trials, shared = (
        mixed_pairs(),
        tuple(further_parts(find_learner("rw"), {"one", "losses", "pairs", "unchosen"})),
    )
    selection = open_table(trials, Fitting.of(models="rw")).serving(find_learner("rw+side+product"))
    for name in ["rw", *MODELS]:
        model = selection.with_parts(selection.models[0], find_learner(name).parts, (*shared, "product"))
        objective = Objective(model, selection.histories[0])
        values = objective.coding.values(VALUES)
        for constant in "q0", "utility_unit", "surprise_unit", "win_from":
            values[value_names(model.learner).index(constant)] = VALUES[constant]
        nll = objective._likelihood(values, objective._trials, np.inf, np.empty(0))
        assert nll == pytest.approx(-sum(log_chances(name, trials))), name


def test_parts_apply_in_one_order_and_released_names_stay():
    assert find_learner("RW+repeat+fictive+dual+utility").name == "rw+utility+dual+fictive+repeat"
    assert find_learner("rw-dual+repeat").name == "rw-dual+repeat"
    assert list(find_learner("rw-dual").declared) == ["alpha_positive", "alpha_negative", "beta", "q0"]
    released = "rw-confirm rw-default rw-dual rw-fictive rw-forget rw-relative rw-split rw-unchosen pavlovian"
    assert set(released.split()) < set(BUILT_IN)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("pg+dual", r"\+dual needs a delta rule"),
        ("rw+dual+confirm", "would both replace alpha"),
        ("rw+ddm+race", "would both have boundary"),
        ("rw+ddm+lapse", "free its outliers"),
        ("rw+jitter", r"needs \+ddm"),
        ("rlwm+forget", r"\+forget needs a delta rule"),
    ],
)
def test_parts_that_cannot_go_together_are_refused(model, reason):
    with pytest.raises(polyarm.PolyarmError, match=reason):
        find_learner(model)


def test_every_part_says_what_it_does():
    assert all(part.__doc__ and part.TITLE and part.EQUATION for part in PARTS.values())


def test_parameters_of_learning_are_those_that_no_choice_reads():
    assert parameters_of_learning(find_learner("rw+utility+dual+kernel+lapse+start")) == {
        *("alpha_positive", "alpha_negative", "curvature", "loss_aversion", "utility_unit", "alpha_kernel")
    }
    assert parameters_of_learning(find_learner("kalman-ucb")) == {"noise_variance", "centre"}


def test_loss_aversion_is_held_where_nothing_is_lost():
    trials = mixed_pairs()[["participant", "choice", "reward"]]
    fits = [
        polyarm.fit(trials.assign(reward=trials["reward"] + shift), "decay+sensitivity") for shift in (0, 3)
    ]
    assert [each["n_params"][0] for each in fits] == [3, 2] and fits[1]["loss_aversion"][0] == 1


def test_utility_curve_leaves_the_start_neutral_in_any_units():
    trials = mixed_pairs()[["participant", "choice", "reward"]]
    values = {"alpha": 0.3, "curvature": 0.5}
    points, pounds = (
        polyarm.fit(
            trials.assign(reward=(trials["reward"] + 5) * unit), "rw+utility", fix=values | {"beta": 1 / unit}
        )
        for unit in (10, 0.01)
    )
    assert points["nll"][0] == pytest.approx(pounds["nll"][0])


def test_hgf_of_three_arms_learns_only_of_the_chosen_one():
    trials = pd.DataFrame({"participant": "a", "choice": [1, 3, 2], "reward": [1, 0, 1]})
    latents = polyarm.predict(trials, "hgf", fix={"omega": -1, "beta": 1})
    # The variance 1 + 1/e becomes 1 / (1 / that + 1/4), and half of that is the step. Arm 3 drifted twice.
    steps = [0.5 / (1 / (1 + drifts / np.e) + 0.25) for drifts in (1, 2)]
    assert latents.filter(like="log_odds").iloc[2].tolist() == pytest.approx([steps[0], 0, -steps[1]])


@pytest.mark.slow
def test_model_of_many_parts_fits_no_worse_than_another_that_it_contains():
    fits = polyarm.fit(mixed_pairs(), "rw+dual+forget,rw+dual+falling+fictive+forget+repeat")
    assert fits["nll"][1] <= fits["nll"][0] + 1e-6
