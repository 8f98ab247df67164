"""The fit behind `appeal_order`, which the checks on it share."""

from dataclasses import dataclass

from kbeval.data.field import Field
from kbeval.stats.estimates import Estimate
from kbeval.stats.poisson import Fit
from kbeval.testers.base.measurement import Unmeasurable
from kbeval.testers.base.sharing import shared
from kbeval.testers.ranking.features import Features
from kbeval.testers.ranking.fitted import fitted_slope, regress
from kbeval.testers.ranking.history import history
from kbeval.testers.ranking.lists import Lists
from kbeval.testers.ranking.overlap import require_choice, require_overlap
from kbeval.testers.ranking.scores import Scores, cross_fit
from kbeval.testers.ranking.served import Served
from kbeval.testers.ranking.surfaces import steepness, stratify


@dataclass(frozen=True)
class FittedAppeal:
    lists: Lists  # the ranked ones, in the strata that were found
    surfaces: list[str]  # what tells those apart
    scores: Scores
    fit: Fit
    estimate: Estimate


@shared
def fit_appeal(served: Served, features: Features, time: Field | None) -> FittedAppeal:
    lists = served.ranked()
    require_overlap(lists, features)
    lists, surfaces = stratify(lists, features, steepness)
    require_choice(lists.compared)
    past = history(lists, served.sample[time] if time and features.ids else None)
    scores = cross_fit(lists, features, past, served.sample.seed)
    if not scores.both.shape[1]:
        reason = "nothing that is named foretells either the order or the outcome"
        raise Unmeasurable(reason, too_few=True)
    found = regress(lists, scores.both)
    cluster, units = lists.compared.cluster, served.units(lists)
    estimate = fitted_slope(found, cluster, lists, scores.both, units)
    return FittedAppeal(lists, surfaces, scores, found, estimate)
