"""Every learner again, slowly: all actions are listed, and each update is its equation in docs/methods.md."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.special import log_softmax

CONSTANTS = {"q0": 0, "v0": 50, "noise_variance": 16, "prior_variance": 1000}


def obvious_nll(model, trials, **given):
    """Of one participant's answered trials with feedback."""
    values = defaultdict(float, CONSTANTS | given)
    answered = trials[(trials["timed_out"] == 0) & trials["reward"].notna()]
    return sum(_block_nll(model.split("+")[0], block, values) for _, block in answered.groupby("block"))


def _block_nll(model, block, v):
    arms, is_subset = block.filter(like="mean_").shape[1], "chosen_1" in block
    actions = np.array(list(product([0, 1], repeat=arms))) if is_subset else np.eye(arms)
    H, E, previous, w = np.zeros(arms), np.zeros(arms), np.zeros(arms), np.zeros(3)
    Q, P, B, V, nll = np.full(arms, float(v["q0"])), v["prior_variance"] * np.eye(arms), 0, v["v0"], 0
    for row in block.to_dict("records"):
        initial, chosen, x1, x2 = (
            np.array([row.get(f"{name}_{arm + 1}", 0) for arm in range(arms)])
            for name in ("initial", "chosen", "x1", "x2")
        )
        a, R = chosen if is_subset else actions[int(row["choice"]) - 1], row["reward"]
        x = np.column_stack([x1, x2, np.full(arms, model != "lms")])
        z = {
            "chance": 0 * H,
            "pg": H,
            "hybrid": H + v["beta"] * Q,
            "decay": v["beta"] * E,
            "lms": v["beta"] * x @ w,
            "lms-delta": v["beta"] * (v["mix"] * x @ w + (1 - v["mix"]) * Q),
            "lms-decay": v["beta"] * (v["mix"] * x @ w + (1 - v["mix"]) * E),
        }.get(model, v["beta"] * Q)
        scores = actions @ (z + v["pull"] * (2 * initial - 1) + v["stay"] * previous)
        if model == "rw-default":
            scores[0] = v["beta"] * V
        log_policy = log_softmax(scores)
        taken = log_policy[(actions == a).all(axis=1)][0]
        nll -= np.log((1 - v["lapse"]) * np.exp(taken) + v["lapse"] / len(actions)) if v["lapse"] else taken

        B += v["alpha_baseline" if model == "hybrid" else "alpha"] * (R - B)
        H = H + v["eta"] * (R - B) * (a - np.exp(log_policy) @ actions)
        E = v["retention"] * E + a * R
        w = w + v["alpha" if model == "lms" else "alpha_lms"] * (R - a @ x @ w) * (a @ x)
        if model == "kalman":
            P = P + v["drift"] * np.eye(arms)
            if a.any():
                gain = P @ a / (a @ P @ a + v["noise_variance"] * a.sum())
                Q, P = Q + gain * (R - a @ Q), P - np.outer(gain, a @ P)
        elif a.any():
            Q = Q + v["alpha"] * (R - a @ Q) * a / (a.sum() if model == "rw-split" else 1)
        else:
            V += v["alpha"] * (R - V)
        previous = a
    return nll
