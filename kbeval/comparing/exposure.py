"""What the pages showed, and so which clicks each measure is taken over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kbeval.comparing.clicks import Clicks
from kbeval.comparing.comparison import Correction, Shares
from kbeval.comparing.pairs import Flags, Ints, Pairs
from kbeval.model.origins import Origin


@dataclass(frozen=True)
class Exposure:
    clicks: Clicks
    links: Pairs | None  # None when unknown
    live: Pairs | None

    @classmethod
    def of(cls, clicks: Clicks, links: Pairs | None, live: Pairs | None) -> "Exposure":
        """Where a file is lacking, a logged source gives the shown pairs that anyone clicked."""

        def known(pairs: Pairs | None, origin: Origin) -> Pairs | None:
            if pairs is not None or clicks.origin is None:
                return pairs
            steps = clicks.steps(clicks.origin == origin)
            return Pairs.of(steps.page, steps.target, clicks.items)

        return cls(clicks, known(links, Origin.LINK), known(live, Origin.LIST))

    @property
    def correction(self) -> Correction:
        if self.clicks.origin is not None:
            return "logged"
        return "none" if self.links is None and self.live is None else "estimated"

    @cached_property
    def panels(self) -> tuple[Pairs, Pairs]:
        """The links and the live lists, empty where they are unknown."""
        nothing: Ints = np.zeros(0, np.int32)
        empty = Pairs.of(nothing, nothing, self.clicks.items)
        return self.links or empty, self.live or empty

    @cached_property
    def unexposed(self) -> Flags:
        """The paper's written rule: the page showed the item neither as a link nor in the list."""
        links, live = self.panels
        return ~(links | live).holds(self.clicks.page, self.clicks.item)

    @cached_property
    def selected(self) -> Flags:
        """The clicks that are known to be spontaneous."""
        origin = self.clicks.origin
        return self.unexposed if origin is None else np.asarray(origin == Origin.SPONTANEOUS)

    @property
    def shares(self) -> Shares:
        if self.correction == "none":
            return Shares()
        link, live = self._follow(self.links, Origin.LINK), self._follow(self.live, Origin.LIST)
        return Shares(link, live, self._share(~self.selected))

    def _follow(self, pairs: Pairs | None, origin: Origin) -> float | None:
        clicks = self.clicks
        if clicks.origin is not None:
            return self._share(clicks.origin == origin)
        return None if pairs is None else self._share(pairs.holds(clicks.page, clicks.item))

    def _share(self, clicks: Flags) -> float:
        return float(clicks[self.clicks.is_step].mean())
