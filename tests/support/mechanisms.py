"""People with mechanisms that a fitted model may lack, simulated without any of Polyarm's code."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

BLOCKS, TRIALS = 4, 50

# For each, a person's strength of it. 0 is none.
PARTS = {
    "start": lambda rng, n: rng.normal(0.45, 0.1, n),
    "dual": lambda rng, n: rng.normal(1.4, 0.3, n),
    "falling": lambda rng, n: 0.15 * rng.lognormal(0, 0.3, n),
    "surprise": lambda rng, n: expit(rng.normal(0, 0.4, n)),
    "fictive": lambda rng, n: expit(rng.normal(0.5, 0.5, n)),
    "forget": lambda rng, n: expit(rng.normal(-1.2, 0.5, n)),
    "decay": lambda rng, n: expit(rng.normal(-1.7, 0.5, n)),
    "repeat": lambda rng, n: rng.normal(0.8, 0.3, n),
    "side": lambda rng, n: rng.normal(0.3, 0.5, n),
    "kernel": lambda rng, n: rng.normal(1.8, 0.4, n),
    "lapse": lambda rng, n: expit(rng.normal(-1.7, 0.4, n)),
}
NO_PART = {
    "bayesian": lambda rng, n: np.ones(n),
    "curious": lambda rng, n: rng.normal(2, 0.5, n),
    "tiring": lambda rng, n: rng.uniform(0.4, 0.8, n),
    "win-stay": lambda rng, n: expit(rng.normal(-1.2, 0.4, n)),
    "noisy learning": lambda rng, n: rng.uniform(0.3, 0.7, n),
    "daydreaming": lambda rng, n: rng.uniform(0.02, 0.06, n),
}
MECHANISMS = PARTS | NO_PART


def people_with(rng, alpha, beta, strengths, arms=2):
    """Each of `alpha`, `beta` and the strengths has a value for each person, or a row of them for each block.

    In each block the arms have new chances to win 1, which move on by one arm half way through.
    """
    count, rows = np.shape(alpha)[-1], []
    everyone = np.arange(count)
    for block in range(BLOCKS):
        own = {name: np.broadcast_to(strengths.get(name, 0), (BLOCKS, count))[block] for name in MECHANISMS}
        column = {name: values[:, None] for name, values in own.items()}
        rate, weight = (np.broadcast_to(each, (BLOCKS, count))[block] for each in (alpha, beta))
        chances = rng.permuted(np.tile(np.linspace(0.2, 0.8, arms), (count, 1)), axis=1)
        values = np.tile(0.5 - column["start"], arms)
        last, trace, counts, unseen = np.zeros((4, count, arms))
        associability, variances = np.ones((2, count, arms))
        reward, is_away = np.zeros(count), np.zeros(count, bool)
        for trial in range(TRIALS):
            chances = np.roll(chances, trial == TRIALS // 2, axis=1)
            z = (weight * (1 - own["tiring"] * trial / TRIALS))[:, None] * values
            z += column["repeat"] * last + column["kernel"] * trace + column["curious"] * (1 - 0.85**unseen)
            z[:, 0] += own["side"]
            is_away = rng.random(count) < np.where(is_away, 0.75, own["daydreaming"])
            z *= ~(is_away | (rng.random(count) < own["lapse"]))[:, None]
            by_rule = (rng.random(count) < own["win-stay"])[:, None]
            z = np.where(by_rule, 50 * last * (2 * reward[:, None] - 1), z)
            choice = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
            reward = (rng.random(count) < chances[everyone, choice]).astype(float)
            last, error = np.eye(arms)[choice], reward - values[everyone, choice]

            step = expit(logit(rate) + own["dual"] * np.where(error > 0, 0.5, -0.5))
            step = step * associability[everyone, choice] / (1 + own["falling"] * counts[everyone, choice])
            variances += (rate**2 / (1 - rate))[:, None] / arms
            gain = variances[everyone, choice] / (variances[everyone, choice] + 1)
            step = np.where(own["bayesian"] > 0, gain, step)
            variances *= 1 - last * gain[:, None]
            noise = own["noisy learning"] * np.abs(step * error) * rng.normal(size=count)
            values += last * (step * error + noise)[:, None]
            start = 0.5 - column["start"]
            values += (1 - last) * column["fictive"] * step[:, None] * (2 * start - reward[:, None] - values)
            values += (1 - last) * column["forget"] * (start - values)
            values -= (1 - last) * column["decay"] * values
            associability += last * column["surprise"] * (np.abs(error).clip(0, 1)[:, None] - associability)
            trace += 0.15 * (last - trace)
            counts, unseen = counts + last, (unseen + 1) * (1 - last)
            cells = {"block": block + 1, "trial": trial + 1, "choice": choice + 1, "reward": reward}
            rows.append(pd.DataFrame({"participant": everyone, **cells}))
    return pd.concat(rows).sort_values(["participant", "block", "trial"], ignore_index=True)


def usual_people(rng, count=40):
    """Return a learning rate and an inverse temperature for each."""
    return expit(rng.normal(-0.5, 0.6, count)), 5 * rng.lognormal(0, 0.3, count)
