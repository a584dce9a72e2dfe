"""Trial tables of simulated people, made without Polyarm."""

import numpy as np
import pandas as pd
from scipy.special import expit


def delta_learners(
    alpha,
    beta,
    trials,
    rng,
    chances=(0.75, 0.25),
    reverse_every=20,
    stay=0,
    side=0,
    alpha_negative=None,
    skew=0,
    start=0.5,
):
    """One for each alpha and beta, on two arms that pay 0 or 1, and are valued at `start` at first.

    `alpha` may have a row for each trial. With `skew`, the arms pay their means times log-normal noise.
    """
    people = np.arange(np.shape(alpha)[-1])
    alpha = np.broadcast_to(alpha, (trials, len(people)))
    values, last, rows = np.full((len(people), 2), float(start)), 0, []
    for trial in range(trials):
        means = np.array(chances)[:: -1 if trial // reverse_every % 2 else 1]
        lead = beta * (values[:, 1] - values[:, 0]) + stay * last - side
        choice = (rng.random(len(people)) < expit(lead)).astype(int)
        if skew:
            reward = (means[choice] * rng.lognormal(-(skew**2) / 2, skew, len(people))).round(3)
        else:
            reward = (rng.random(len(people)) < means[choice]).astype(float)
        error, last = reward - values[people, choice], 2 * choice - 1
        rate = alpha[trial] if alpha_negative is None else np.where(error > 0, alpha[trial], alpha_negative)
        values[people, choice] += rate * error
        rows.append(
            np.column_stack(
                [people, people * 0 + trial + 1, choice + 1, reward, np.tile(means, (len(people), 1))]
            )
        )
    table = pd.DataFrame(
        np.concatenate(rows), columns=["participant", "trial", "choice", "reward", "mean_1", "mean_2"]
    )
    return table.assign(participant=table["participant"].map("p{:04.0f}".format))


def diffusing_learners(trials, rng, alpha, beta, boundary, non_decision):
    """Delta-rule learners who choose by a random walk in small steps, with no formula for its end."""
    people = np.arange(len(alpha))
    values, rows = np.full((len(people), 2), 0.5), []
    for trial in range(1, trials + 1):
        drift, ends = beta * (values[:, 1] - values[:, 0]) * boundary, []
        for own in drift:  # between bounds at ±1/2, in units of time of the boundary squared
            step, place, taken = 1 / (2000 * max(1, abs(own) / 4)), 0, 0
            while True:
                walk = place + rng.normal(own * step, np.sqrt(step), 1000).cumsum()
                # Looking only after each step misses some crossings, as if the bound were 0.58 steps further.
                if (is_out := np.abs(walk) > 0.5 - 0.5826 * np.sqrt(step)).any():
                    ends.append(
                        (walk[is_out.argmax()] > 0, (taken + is_out.argmax() + rng.uniform(0.5, 1.5)) * step)
                    )
                    break
                place, taken = walk[-1], taken + len(walk)
        choice, time = np.array([end for end, _ in ends], int), np.array([time for _, time in ends])
        reward = (rng.random(len(people)) < np.array([0.7, 0.3])[choice ^ (trial // 20 % 2)]).astype(float)
        values[people, choice] += alpha * (reward - values[people, choice])
        columns = {"trial": trial, "choice": choice + 1, "reward": reward}
        rows.append(pd.DataFrame(columns | {"rt_ms": 1000 * (non_decision + time * boundary**2)}))
    return pd.concat(rows).rename_axis("participant").rename(index="p{:04}".format).reset_index()


def guessers(people, trials, rng, arms=2, stay=0.0, explore=None):
    """They never heed a reward, but for ε-greedy players, who `explore` blindly. Each has their own means."""
    means, everyone = (
        rng.permuted(np.tile(np.linspace(0.2, 0.8, arms), (people, 1)), axis=1),
        np.arange(people),
    )
    choice, paid, tries, rows = (
        rng.integers(arms, size=people),
        np.zeros((people, arms)),
        np.zeros((people, arms)),
        [],
    )
    for trial in range(trials):
        usual = (
            choice
            if explore is None
            else (paid / tries.clip(1) + rng.random(paid.shape) / 1e6).argmax(axis=1)
        )
        choice = np.where(
            rng.random(people) < (stay if explore is None else 1 - explore),
            usual,
            rng.integers(arms, size=people),
        )
        reward = (rng.random(people) < means[everyone, choice]).astype(float)
        paid[everyone, choice] += reward
        tries[everyone, choice] += 1
        rows.append(np.column_stack([everyone, everyone * 0 + trial + 1, choice + 1, reward, means]))
    columns = ["participant", "trial", "choice", "reward", *(f"mean_{arm}" for arm in range(1, arms + 1))]
    return pd.DataFrame(np.concatenate(rows), columns=columns)


def every_kind_of_trial(rng, trials=90):
    """Random choices, with pairs on offer, contexts, and forced, missed, silent and test trials."""
    offered = rng.permuted(np.tile([1, 2, 3, 4], (trials, 1)), axis=1)[:, :2]
    choice = offered[np.arange(trials), rng.integers(2, size=trials)]
    draws, kind = rng.integers(-3, 6, (trials, 4)).astype(float), rng.choice(list("aaaaffmst"), trials)
    has_feedback = np.isin(kind, list("af"))
    table = pd.DataFrame(
        {
            "participant": "a",
            "block": np.arange(trials) // 45 + 1,
            "trial": np.arange(trials) % 45 + 1,
            "context": rng.choice(["red", "blue"], trials),
            "phase": np.where((kind == "t") | (np.arange(trials) % 45 == 0), "test", "training"),
            "forced": (kind == "f").astype(int),
            "timed_out": (kind == "m").astype(int),
            "choice": np.where(kind == "m", np.nan, choice),
            "reward": np.where(has_feedback, draws[np.arange(trials), choice - 1], np.nan),
        }
    )
    table[["offered_1", "offered_2"]] = offered
    for arm in range(1, 5):
        table[f"mean_{arm}"] = arm
        table[f"shown_{arm}"] = np.where(
            has_feedback & (offered == arm).any(axis=1), draws[:, arm - 1], np.nan
        )
    return table
