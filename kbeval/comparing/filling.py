"""The spontaneous clicks that hide among the clicks on what a page showed, with a range for them.

A model of spontaneous clicks gives a first guess. It runs low when the live list was picked for
what the model can't see. To learn by how much, we rehearse: pick lists of our own among the visible
pairs, hide those too, guess their clicks, and compare with the clicks that they really had.
"""

from dataclasses import dataclass

import numpy as np

from kbeval.comparing.clicks import Steps
from kbeval.comparing.pairs import Floats, Ints, Pairs, best_of_rows, cells, tally
from kbeval.comparing.spontaneous import guess_hidden

_EVERYWHERE = 0.8  # an item that this share of the traffic sees was picked for popularity
# The range reaches these factors past both the guess and what the rehearsal implies. It is longer
# above, since the rehearsal gets only the pairs that the live list passed over.
_BELOW, _ABOVE = 1.5, 2
_REHEARSED_SLOTS = 10  # a usual list; fewer in a small catalogue, to leave pairs visible
_POOR_REHEARSAL = 3  # true over guessed; past this the model misses most of what draws clicks


@dataclass(frozen=True)
class Filling:
    """Test clicks on each pair that a page showed."""

    pairs: Pairs
    observed: Floats  # prompted or not
    clicks: Floats  # spontaneous
    low: Floats
    high: Floats
    shortfall: float | None  # true over guessed in the rehearsal; None when clicks were too few

    @property
    def is_poor(self) -> bool:
        return self.shortfall is None or self.shortfall > _POOR_REHEARSAL


def fill_in(train: Steps, test: Steps, entries: Ints, links: Pairs, live: Pairs) -> Filling:
    pairs = links | live
    observed, nothing = test.on(pairs), np.zeros(len(pairs))
    guess = guess_hidden(train, test, entries, pairs)
    if guess is None:
        return Filling(pairs, observed, nothing, nothing, observed, None)
    shortfalls = _rehearse(train, test, entries, pairs)
    if shortfalls is None:
        return Filling(pairs, observed, _capped(guess.clicks, observed), nothing, observed, None)
    popular, paired = shortfalls

    page, target = pairs.page, pairs.target
    traffic = np.bincount(test.page, minlength=test.items) / len(test)
    everywhere = np.bincount(target, traffic[page], test.items)[target] > _EVERYWHERE
    # What is recommended everywhere was picked for being popular, if less sharply than in the
    # rehearsal. What is recommended on one page and not on its neighbours may be knowledge or
    # noise. So the guess moves most of the way for the first, and half way for the second.
    lean = np.where(everywhere, popular**0.75, paired ** (_peculiarity(pairs, guess.region) / 2))
    clicks = _capped(guess.clicks * np.where(live.holds(page, target), lean, 1), observed)

    shortfall = np.where(everywhere, max(popular, paired), paired)
    low = np.minimum(clicks, guess.clicks * np.minimum(shortfall, 1)) / _BELOW
    high = np.maximum(clicks, guess.clicks * np.maximum(shortfall, 1))
    high *= np.maximum(np.sqrt(shortfall), _ABOVE)  # a large correction is itself less sure
    return Filling(pairs, observed, clicks, low, high, float(shortfall.max(initial=paired)))


def _rehearse(
    train: Steps, test: Steps, entries: Ints, exposed: Pairs
) -> tuple[float, float] | None:
    """True over guessed clicks: for the most popular items, and for each page's most clicked."""
    items, seen = train.items, train.outside(exposed).counts
    slots = int(np.clip(items // 50, 1, _REHEARSED_SLOTS))
    leaders = np.argsort(-seen.sum(axis=0), kind="stable")[:slots]
    repeated = seen * (seen > 1) * ~np.isin(np.arange(items), leaders)
    picked = (
        Pairs.in_lists(np.tile(leaders, (items, 1))),
        Pairs.in_lists(best_of_rows(repeated.tocsr(), slots)),
    )
    hidden = exposed | picked[0] | picked[1]
    guess = guess_hidden(train, test, entries, hidden)
    if guess is None:
        return None
    page, target, true = hidden.page, hidden.target, test.on(hidden)
    new = ~exposed.holds(page, target)
    popular, paired = (
        float((true[rows].sum() + 1) / (guess.clicks[rows].sum() + 1))
        for rows in (new & pairs.holds(page, target) for pairs in picked)
    )
    return popular, paired


def _peculiarity(pairs: Pairs, region: Ints) -> Floats:
    """The share of the pages in each pair's region that do not show its target."""
    home, sizes = region[pairs.page], np.bincount(region)
    showing = tally(home, pairs.target, (len(sizes), len(region)))
    peculiarity: Floats = 1 - cells(showing, home, pairs.target) / sizes[home]
    return peculiarity


def _capped(clicks: Floats, observed: Floats) -> Floats:
    """No more than there were: exactly in all, and within chance for each pair."""
    capped: Floats = np.minimum(clicks, observed + 2 * np.sqrt(observed) + 3)
    if capped.sum() > observed.sum():
        capped *= observed.sum() / capped.sum()
    return capped
