"""Logs of team-draft interleaving (Radlinski, Kurup and Joachims, 2008)."""

import numpy as np
import pyarrow as pa

from kbeval.simulate.interleaving_worlds import World

SLOTS, _POOL = 8, 16
_LISTS_A_USER = 5
_LIVE, _CANDIDATE = range(2)
_TEAMS = ["live", "candidate", "both"]


def simulate(world: World, lists: int, seed: int) -> pa.Table:
    random = np.random.default_rng(seed)
    users = max(lists // _LISTS_A_USER, 1)
    activity = random.lognormal(0, 1.2, users)
    user = random.choice(users, lists, p=activity / activity.sum())
    appeal = random.normal(size=(lists, _POOL))
    noises = np.array([world.live_noise, world.candidate_noise])[:, None, None]
    scores = appeal + noises * random.normal(size=(2, lists, _POOL))
    appeal += world.tastes * random.normal(size=(users, 1))[user] * (scores[1] - scores[0])
    coins = random.random((users if world.sticky else lists, SLOTS // 2)) < world.candidate_first
    item, team = _draft(scores, coins[user] if world.sticky else coins, world.shared)

    position = np.arange(1, SLOTS + 1)
    chance = 1 / (1 + np.exp(2.5 - np.take_along_axis(appeal, item, axis=1)))
    clicked = random.random(chance.shape) < (chance if world.cascade else chance / position)
    if world.cascade:
        clicked &= clicked.cumsum(axis=1) == 1
    amount = random.lognormal(3, 1.5, chance.shape).round(2) if world.revenue else 1
    table = pa.table(
        {
            "user": np.repeat(user, SLOTS),
            "list": np.repeat(np.arange(lists), SLOTS),
            "position": np.tile(position, lists),
            "team": pa.array(_TEAMS).take(team.ravel()),
            "outcome": (clicked * amount).ravel(),
        }
    )
    return table.filter(clicked.ravel()) if world.clicks_only else table


def _draft(scores: np.ndarray, coins: np.ndarray, shared: str) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's item and team. In each round, the coin's winner picks and then the other."""
    each = np.arange(len(coins))
    item, team = np.zeros((2, len(coins), SLOTS), int)
    for slot in range(SLOTS):
        picker = (coins[:, slot // 2] ^ bool(slot % 2)).astype(int)
        best = scores.argmax(axis=2)
        item[:, slot], team[:, slot] = best[picker, each], picker
        if shared:
            team[best[_LIVE] == best[_CANDIDATE], slot] = _TEAMS.index(shared)
        scores[:, each, item[:, slot]] = -np.inf
    return item, team
