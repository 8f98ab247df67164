"""A clickstream as arrays, and the steps from page to page in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbeval.comparing.pairs import Flags, Floats, Ints, Matrix, Pairs, cells, tally


@dataclass(frozen=True)
class Steps:
    """Clicks that were made on one item's page and led to another item."""

    session: Ints
    page: Ints
    target: Ints
    items: int

    def __len__(self) -> int:
        return len(self.page)

    def where(self, keep: Flags) -> "Steps":
        rows = np.flatnonzero(keep)
        return Steps(self.session[rows], self.page[rows], self.target[rows], self.items)

    def outside(self, pairs: Pairs) -> "Steps":
        return self.where(~pairs.holds(self.page, self.target))

    def on(self, pairs: Pairs) -> Floats:
        """How many steps each pair has."""
        return cells(self.counts, pairs.page, pairs.target).astype(np.float64)

    @cached_property
    def counts(self) -> Matrix:
        """Pages by targets."""
        return tally(self.page, self.target, (self.items, self.items))


@dataclass(frozen=True)
class Training:
    """What a recommender may learn from."""

    steps: Steps
    popularity: Ints  # clicks on each item
    view_session: Ints  # one entry for each view
    view_item: Ints
    category: Ints | None  # of each item

    @cached_property
    def views(self) -> Matrix:
        """Sessions by items, without the sessions that viewed nothing."""
        row = np.cumsum(np.bincount(self.view_session) > 0, dtype=np.int32) - 1
        shape = (int(row[-1]) + 1 if len(row) else 0, self.steps.items)
        return tally(row[self.view_session], self.view_item, shape)

    @cached_property
    def neighbours(self) -> Matrix:
        """How often two items were viewed one after the other, either way round."""
        return (self.steps.counts + self.steps.counts.T).tocsr()


@dataclass(frozen=True)
class Clicks:
    """In order of session and then time. No click repeats the one before it."""

    session: Ints
    item: Ints
    time: Ints  # microseconds since 1970
    is_step: Flags  # it is known to follow the row before
    items: int
    category: Ints | None = None  # of each item
    origin: Ints | None = None  # of each click, where that is logged

    @cached_property
    def page(self) -> Ints:
        """The item on whose page each click was made. It means something only for a step."""
        return np.roll(self.item, 1)

    @cached_property
    def is_first(self) -> Flags:
        return np.diff(self.session, prepend=-1).astype(np.bool_)

    def steps(self, keep: Flags) -> Steps:
        return Steps(self.session, self.page, self.item, self.items).where(keep & self.is_step)

    def train_all(self, period: Flags) -> Training:
        session, item = self.session[period], self.item[period]
        popularity = np.bincount(item, minlength=self.items)
        return Training(self.steps(period), popularity, session, item, self.category)

    def train_sel(self, keep: Flags) -> Training:
        """Only the kept steps. Popularity counts their targets, and views count both ends."""
        steps = self.steps(keep)
        popularity = np.bincount(steps.target, minlength=self.items)
        session, item = np.tile(steps.session, 2), np.concatenate([steps.page, steps.target])
        return Training(steps, popularity, session, item, self.category)
