"""Every learner again, slowly: all actions are listed, and each update is its equation in the manual."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.special import log_softmax

CONSTANTS = {"q0": 0, "v0": 50, "noise_variance": 16, "prior_variance": 1000, "noise_ratio": 0.25}


def obvious_nll(model, trials, tests=False, **given):
    """Of one participant's free choices, or of those in the test phase."""
    values, answered = defaultdict(float, CONSTANTS | given), trials[trials["timed_out"] == 0]
    problems = answered.groupby([name for name in ("block", "context") if name in answered])
    return sum(_nll(model.split("+")[0], rows, values, tests) for _, rows in problems)


def _nll(model, block, v, tests):
    arms, is_subset = block.filter(like="mean_").shape[1], "chosen_1" in block
    actions = np.array(list(product([0, 1], repeat=arms))) if is_subset else np.eye(arms)
    H, E, previous, rewarded, w = np.zeros(arms), np.zeros(arms), np.zeros(arms), np.zeros(arms), np.zeros(3)
    Q, P, B, V = np.full(arms, float(v["q0"])), v["prior_variance"] * np.eye(arms), v["q0"], v["v0"]
    nll, won, seen = 0, False, []
    for row in block.to_dict("records"):
        initial, chosen, x1, x2, shown = (
            np.array([row.get(f"{name}_{arm + 1}", np.nan if name == "shown" else 0) for arm in range(arms)])
            for name in ("initial", "chosen", "x1", "x2", "shown")
        )
        a, R = chosen if is_subset else actions[int(row["choice"]) - 1], row["reward"]
        is_test, is_new = row.get("phase") == "test", np.isnan(x1).any()
        offered = [value - 1 for name, value in row.items() if name.startswith("offered_")]
        offered = np.isin(range(arms), offered) if offered else ~np.isnan(x1)
        x = np.nan_to_num(np.column_stack([x1, x2, np.full(arms, model != "lms")]))
        own_Q, own_E = (0 * Q, 0 * E) if is_new else (Q, E)
        z = {
            "chance": 0 * H,
            "pg": H * (not is_new),
            "hybrid": H + v["beta"] * Q,
            "decay": v["beta"] * own_E,
            "lms": v["beta"] * x @ w,
            "lms-delta": v["beta"] * (v["mix"] * x @ w + (1 - v["mix"]) * own_Q),
            "lms-decay": v["beta"] * (v["mix"] * x @ w + (1 - v["mix"]) * own_E),
            "wsls": rewarded * v["stay_win" if won else "stay_loss"],
            "kalman-ucb": v["beta"] * Q
            + v["bonus"] * np.sqrt((np.diag(P) + v["drift"]) / v["prior_variance"]),
        }.get(model, v["beta"] * own_Q)
        z = _gp_ucb(x[:, :2], seen, v) if model == "gp-ucb" else z
        possible = actions[actions @ ~offered == 0]
        scores = possible @ (z + v["pull"] * (2 * initial - 1) + v["stay"] * previous * (not is_new))
        if model == "rw-default":
            scores[0] = v["beta"] * V
        log_policy = log_softmax(scores)
        taken = log_policy[(possible == a).all(axis=1)][0]
        if is_test == tests and not row.get("forced"):
            nll -= (
                np.log((1 - v["lapse"]) * np.exp(taken) + v["lapse"] / len(possible)) if v["lapse"] else taken
            )
        previous = previous if is_new else np.where(offered, a, previous)
        if is_test or np.isnan(R):
            continue

        B += v["alpha_baseline" if model == "hybrid" else "alpha"] * (R - B)
        H = H + v["eta"] * (R - B) * (a - np.exp(log_policy) @ possible)
        E = v["retention"] * E + a * R
        w = w + v["alpha" if model == "lms" else "alpha_lms"] * (R - a @ x @ w) * (a @ x)
        rewarded, won, error = a, v["q0"] < R, R - a @ Q
        seen.append([*(a @ x[:, :2]), R])
        if model.startswith("kalman"):
            P = P + v["drift"] * np.eye(arms)
            if a.any():
                gain = P @ a / (a @ P @ a + v["noise_variance"] * a.sum())
                Q, P = Q + gain * error, P - np.outer(gain, a @ P)
            continue
        rate = v["alpha_positive" if error > 0 else "alpha_negative"] if model == "rw-dual" else v["alpha"]
        others = v["forget"] * (v["q0"] - Q) + v["alpha_unchosen"] * np.nan_to_num(shown - Q)
        Q = Q + rate * error * a / (max(a.sum(), 1) if model == "rw-split" else 1) + (1 - a) * others
        V += v["alpha"] * (R - V) * (not a.any())
    return nll


def _gp_ucb(x, seen, v):
    """The textbook posterior, from every reward so far."""

    def kernel(one, other):
        return np.exp(-((one[:, None] - other) ** 2).sum(axis=2) / (2 * v["length_scale"] ** 2))

    where, rewards = np.hsplit(np.reshape(seen, (-1, 3)), [2])
    weights = kernel(x, where) @ np.linalg.inv(kernel(where, where) + v["noise_ratio"] * np.eye(len(where)))
    means, variances = (
        v["q0"] + weights @ (rewards[:, 0] - v["q0"]),
        1 - (weights * kernel(x, where)).sum(axis=1),
    )
    return v["beta"] * means + v["bonus"] * np.sqrt(variances)
