"""What a comparison counted, and where it can't be relied on, in sentences."""

from collections.abc import Iterator

import numpy as np

from kbeval.comparing.comparison import Counts
from kbeval.comparing.contest import Standings
from kbeval.comparing.exposure import Exposure
from kbeval.comparing.pairs import Flags
from kbeval.comparing.stream import Stream
from kbeval.model.origins import LONGEST_VISIT, Origin
from kbeval.model.text import count, join

_NOTABLE = 0.05  # a smaller share of clicks is not worth a caution


def counted(stream: Stream, period: Flags) -> Counts:
    clicks = stream.clicks
    test = clicks.steps(~period)
    trained = np.bincount(clicks.item[period], minlength=clicks.items) > 0
    return Counts(
        clicks=stream.intake.rows_used,
        sessions=len(stream.sessions),
        items=clicks.items,
        train_steps=int(clicks.is_step.sum()) - len(test),
        test_steps=len(test),
        test_sessions=int(np.count_nonzero(np.bincount(test.session))),
        one_click_sessions=int((np.bincount(clicks.session) == 1).sum()),
        repeats=stream.repeats,
        tied_steps=int((~clicks.is_step & ~clicks.is_first).sum()),
        unseen_steps=int((~trained[test.page] | ~trained[test.target]).sum()),
        capped_sessions=stream.capped_sessions,
        capped_clicks=stream.capped_clicks,
    )


def notes(counts: Counts, stream: Stream) -> Iterator[str]:
    if n := counts.repeats:
        share = n / (counts.clicks - counts.sessions)
        yield (
            f"Merged {count(n, 'repeat')} of the current item ({share:.0%} of the clicks after "
            "a session's first), since no list recommends its own page."
        )
    if n := counts.capped_sessions:
        yield (
            f"Capped {count(n, 'session')} at {LONGEST_VISIT:,} different items, as likely "
            f"crawlers, and left out {count(counts.capped_clicks, 'later click')}."
        )
    if n := counts.one_click_sessions:
        yield f"Found {count(n, 'one-click session')}, which can be trained on but not scored."
    if n := counts.tied_steps:
        yield f"Left out {count(n, 'step')} whose order is hidden by tied times."
    if n := counts.unseen_steps:
        yield f"Scored {count(n, 'test step')} from or to an item that is unknown in training."
    if n := stream.recategorised:
        yield f"Gave {count(n, 'item')} with several categories the most frequent one."


def cautions(exposure: Exposure, standings: Standings) -> Iterator[str]:
    if exposure.correction == "none":
        yield (
            "These results are uncorrected: nothing says what the pages showed, so they favour "
            "whatever copies the links and the live recommender. Pass --links and --shown, or "
            "bind `source`."
        )
    elif "corrected" not in standings.winners:
        yield "These results are uncorrected: every test click follows a link or the live list."
    elif exposure.correction == "logged":
        yield from _of_logged(exposure)
    else:
        yield from _of_estimated(exposure, standings)
    for score in standings.scores:
        if score.training in ("file", "live") and score.unanswered > _NOTABLE:
            yield (
                f"{score.name} has no list for the page of {score.unanswered:.0%} of the test "
                "clicks. They count as misses."
            )


def _of_logged(exposure: Exposure) -> Iterator[str]:
    shares = exposure.shares
    for share, panel in ((shares.link, "a link"), (shares.list, "the live list")):
        if not share:
            yield f"No click has {panel} as its source. Any such count as spontaneous."
    yield (
        "`corrected` trusts the logged source. A shopper who wanted an item anyway and took the "
        "link to it is not counted, which lowers the models that resemble what was shown."
    )
    clicks = exposure.clicks
    prompted = clicks.is_step & (clicks.origin != Origin.SPONTANEOUS)
    if (astray := exposure.unexposed[prompted].mean()) > _NOTABLE:
        yield (
            f"{astray:.0%} of the clicks that came from a link or the list are on pairs that "
            "--links and --shown lack, so `unexposed` keeps them."
        )


def _of_estimated(exposure: Exposure, standings: Standings) -> Iterator[str]:
    assert standings.filling
    shortfall = standings.filling.shortfall
    if shortfall is None:
        yield (
            "`corrected` can't be relied on: too few clicks are unexposed to learn shoppers' own "
            "tastes. Its intervals allow for any share of the exposed clicks being spontaneous."
        )
    elif doubted := [score.name for score in standings.scores if score.doubt]:
        yield (
            f"`corrected` can't be relied on for {join(doubted)}: it is partly filled in for "
            "pairs that pages showed, so read the interval. Logging `source` would settle it."
        )
    if shortfall and standings.filling.is_poor:
        yield (
            f"Tastes are hard to fill in on this log: pairs that we hid as a check had "
            f"{shortfall:.1f} times the clicks that we guessed. The intervals are wider for it."
        )
    for panel, option, what in (
        (exposure.links, "--links", "fixed links"),
        (exposure.live, "--shown", "live recommender"),
    ):
        if panel is None:
            yield f"Without {option}, this assumes that the pages had no {what}."
    yield "`corrected` assumes that the files hold all that each page showed, all through the log."
