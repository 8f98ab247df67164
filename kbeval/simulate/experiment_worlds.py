"""Experiments and daily series whose truth is known. Light, so that `--help` can list them."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class World:
    rules: str
    truth: str | None  # None where the arms differ in theirs
    description: str
    maker: str  # the function of `experiment.py` that draws its log
    options: Mapping[str, object] = field(default_factory=dict)
    given: tuple[str, ...] = ()  # the assumptions to judge it under
    settings: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, str] = field(default_factory=dict)  # roles that no name binds


def _trial(
    truth: str | None,
    description: str,
    maker: str,
    given: str | None = "randomised",
    settings: Mapping[str, str] | None = None,
    columns: Mapping[str, str] | None = None,
    **options: object,
) -> World:
    assumed = (*(given or "").split(),)
    return World(
        "experiment", truth, description, maker, options, assumed, settings or {}, columns or {}
    )


def _holdout(truth: str, description: str, effect: float, credited: float) -> World:
    options = {"effect": effect, "credited": credited}
    return World("incrementality", truth, description, "holdout", options, settings=_WIDE)


def _days(truth: str, description: str, **options: object) -> World:
    return World("ctr_revenue", truth, description, "days", options)


# Showing that an effect is within 1% takes millions of units, so these worlds ask for 5%.
_WIDE = {"margin": "5%"}
_TRAITS = {"covariates": "age,tenure,plan"}

# fmt: off
WORLDS: Mapping[str, World] = {
    "good": _trial("good", "Conversion rises by 15%.", "conversions", effect=0.15),
    "bad": _trial("bad", "Conversion falls by 15%.", "conversions", effect=-0.15),
    "irrelevant": _trial("irrelevant", "Conversion stays the same.", "conversions", settings=_WIDE),
    "churn": _trial("good", "Churn falls by 15%, and lower is better.", "conversions",
                    settings={"better": "lower"}, effect=-0.15),
    "three-arms": _trial(None, "One new arm gains 15% and another loses 15%.", "three_arms"),
    "skewed": _trial("irrelevant", "Rare, skewed revenue, a 95/5 split and no effect.", "revenue",
                     settings={"split": "95%"}, control_share=0.95),
    "more-visits": _trial("good", "Users spend 12% more, over more but smaller visits.", "visits",
                          more_visits=0.4, effect=0.12),
    "same-spend": _trial("irrelevant", "Users spend the same, over more but smaller visits.",
                         "visits", settings=_WIDE, more_visits=0.4),
    "baseline": _trial("good", "Spend rises by 3%, and last year's spend predicts it.",
                       "with_baseline", effect=0.03),
    "ratio": _trial("good", "Clicks per impression rise by 10%; users differ in both.", "clicks",
                    effect=0.1),
    "counted": _trial("good", "Daily totals of visitors and those who click, who rise by 10%.",
                      "daily_counts", given="randomised trials_are_units", effect=0.1),
    "lost-users": _trial("irrelevant", "No effect, but the new arm fails to log a tenth of those "
                         "who don't buy.", "conversions", settings={"split": "50%"}, lost=0.1),
    "self-selected": _trial("irrelevant", "No effect, but big spenders opt in.", "with_baseline",
                            given=None, selection=1.0),
    "summary": _trial("good", "Each arm's count, mean and variance; spend rises by 8%.",
                      "summaries", columns={"size": "size", "variance": "variance"}, effect=0.08),
    "resellers": _trial("good", "Spend rises by 10%, hidden by three huge buyers.", "resellers",
                        settings={"cap": "99%"}, effect=0.1),
    "slow-tail": _trial("bad", "The mean wait holds, and the longest waits grow.", "requests",
                        settings={"quantile": "95%", "better": "lower"}, wider=0.4),
    "covariates": _trial("good", "Spend rises by 4%, and users' traits predict it.", "with_traits",
                         columns=_TRAITS, effect=0.04),
    "opt-in": _trial("good", "Keen users opt in, and then spend 8% more.", "with_traits",
                     given="no_hidden_confounders", columns=_TRAITS, effect=0.08, selection=1.0),
    "hidden-cause": _trial("irrelevant", "No effect, but users opt in by a taste that is not "
                           "logged.", "with_traits", given="no_hidden_confounders",
                           columns=_TRAITS, selection=1.0, hidden=1.0),
    "switchback": _trial("good", "Each hour draws its arm, and fares rise by 10%.", "switchback",
                         effect=0.1),
    "borrowed": _trial("irrelevant", "A switchback whose gain comes out of the next hour.",
                       "switchback", given="randomised no_carry_over", effect=0.1, borrowed=0.1),
    "evenings": _trial("irrelevant", "No effect, but a switchback treats every evening.",
                       "switchback", evenings=True),
    "no-control": _trial("good", "Everyone gets the change, and nothing was logged before.",
                         "no_control"),
    "before-after": _trial("good", "Everyone gets the change, and spends 10% more.", "panel",
                           given="nothing_else_changed", effect=0.1, arms=False),
    "longer-before": _trial("irrelevant", "No effect, and the period before is twice as long.",
                            "panel", given="nothing_else_changed", settings=_WIDE, arms=False,
                            days_before=28),
    "diff-in-diff": _trial("good", "A bigger market gains 15% while both grow by 10%.", "panel",
                           given="parallel_trends", effect=0.15, growth=0.1, head_start=0.2),
    "common-growth": _trial("irrelevant", "No effect: both arms grow by 30% from different bases.",
                            "panel", given="parallel_trends", growth=0.3, head_start=1.0),
    "extra": _holdout("extra", "Half of the credited purchases are extra.", 0.15, 0.3),
    "redirected": _holdout("redirected", "A fifth of purchases go through recommendations, and "
                           "none is extra, as Chen et al. found.", 0, 0.2),
    "unused": _holdout("unused", "Nobody buys through recommendations.", 0, 0),
    "harmful": _holdout("harmful", "Recommendations get credit, and lose 15% of purchases.",
                        -0.15, 0.2),
    "proxy": _days("proxy", "Daily revenue follows the click-through rate.", correlation=0.85),
    "weak": _days("weak", "The two have an R² of 0.089, as Chen et al. found.",
                  correlation=0.089**0.5),
    "opposed": _days("opposed", "Revenue falls on days with more clicks.", correlation=-0.85),
    "both-rising": _days("weak", "Unrelated, but both grow and both peak at weekends.",
                         growth=1.5, weekend=0.2),
    "both-wandering": _days("weak", "Unrelated, and both drift like random walks.",
                            carry_over=0.98),
}
# fmt: on
