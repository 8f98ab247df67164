from itertools import combinations

import numpy as np

from kbeval.testers.ranking.features import Feature
from kbeval.testers.ranking.learning import _shortlist


def test_the_shortlist_is_that_of_sorting_every_pair():
    rng = np.random.default_rng(0)
    gradient = rng.integers(-3, 4, 64)
    values = rng.permuted(np.tile([0, 1], (60, 32)), axis=1)  # so that sums are exact, and tie
    features = [Feature(str(n), (), values[n], ordered=n % 6 > 0) for n in range(60)]
    pairs, signs = list(combinations(range(60), 2)), 2 * values - 1
    best = sorted(pairs, key=lambda pair: -abs(signs[pair[0]] * signs[pair[1]] @ gradient))
    unordered = sorted(best, key=lambda pair: sum(features[n].ordered for n in pair))
    found = _shortlist(np.array(pairs).T, dict(zip(features, values, strict=True)), gradient)
    assert [pairs[n] for n in found] == list(dict.fromkeys(unordered[:200] + best[:200]))
