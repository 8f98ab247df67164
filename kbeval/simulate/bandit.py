"""Logs of a contextual bandit, with the propensities of the live policy and of a candidate."""

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit, softmax

from kbeval.simulate.bandit_worlds import World

_ITEMS = 20
_ROWS_A_USER = 5


def simulate(world: World, rows: int, seed: int) -> pa.Table:
    return with_truth(world, rows, seed)[0]


def with_truth(world: World, rows: int, seed: int) -> tuple[pa.Table, float]:
    """The log, and the candidate's true gain on its rows."""
    random = np.random.default_rng(seed)
    user = random.integers(rows // _ROWS_A_USER, size=rows)
    own = random.normal(size=(rows // _ROWS_A_USER, _ITEMS))[user]
    appeal = world.tastes * own + np.sqrt(1 - world.tastes**2) * random.normal(size=own.shape)

    def policy(sharpness: float, noise: float, barred: int = 0) -> np.ndarray:
        score = sharpness * (appeal + noise * random.normal(size=appeal.shape))
        score[:, :barred] = -np.inf
        return np.asarray(softmax(score, axis=1))

    live, candidate = policy(*world.live, world.never_shown), policy(*world.candidate)
    logged = policy(*world.live) if world.stale else live
    chance = expit(logit(world.rate) + 0.8 * appeal)
    item = (live.cumsum(axis=1) > random.random((rows, 1))).argmax(axis=1)
    taken = np.arange(rows), item
    amount = random.lognormal(3, 1.5, rows).round(2) if world.revenue else 1
    log = {
        "user": user,
        "item": item,
        "outcome": (random.random(rows) < chance[taken]) * amount,
        "propensity": logged[taken],
        "candidate_propensity": candidate[taken],
    }
    return pa.table(log), float((candidate * chance).sum() / (live * chance).sum() - 1)
