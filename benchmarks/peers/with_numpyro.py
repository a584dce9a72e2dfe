"""The model of rw.stan in NumPyro, with all blocks in one array:  with_numpyro.py FILE

FILE has `subject`, `block`, `choice` and `reward`, in order of play, and its blocks are of one length.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
from arviz_stats.base import array_stats
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

table = pd.read_csv(sys.argv[1])
blocks = table.groupby(["subject", "block"], sort=False).size()
person, people = pd.factorize(blocks.index.get_level_values("subject"))
chosen = jax.nn.one_hot(table.choice.to_numpy().reshape(len(blocks), -1).T - 1, table.choice.max(), axis=1)
rewards = jnp.asarray((table.reward / table.reward.std(ddof=0)).to_numpy().reshape(len(blocks), -1).T)


def model():
    mu = numpyro.sample("mu", distributions.Normal(0, 1.5).expand([2]))
    sigma = numpyro.sample("sigma", distributions.HalfNormal(1).expand([2]))
    z = numpyro.deterministic(
        "z", mu + sigma * numpyro.sample("raw", distributions.Normal().expand([len(people), 2]))
    )
    alpha, beta = jax.nn.sigmoid(z[person, 0]), jnp.exp(z[person, 1])

    def learn(values, trial):
        choice, reward = trial
        return values + alpha * choice * (reward - values), values

    _, values = jax.lax.scan(learn, jnp.zeros(chosen.shape[1:]), (chosen, rewards))
    numpyro.factor("choices", (chosen * jax.nn.log_softmax(beta * values, axis=1)).sum())


chains = MCMC(
    NUTS(model),
    num_warmup=1000,
    num_samples=1000,
    num_chains=4,
    chain_method="sequential",
    progress_bar=False,
)
start = time.process_time()
chains.run(jax.random.key(1))
draws = {
    name: np.asarray(samples).reshape(4, 1000, -1)
    for name, samples in chains.get_samples(group_by_chain=True).items()
    if name != "raw"
}
seconds = time.process_time() - start
least = min(array_stats.ess(samples, chain_axis=0, draw_axis=1).min() for samples in draws.values())
print(f"seconds={seconds:.1f} least_ess={least:.0f} ess/s={least / seconds:.3f}")
