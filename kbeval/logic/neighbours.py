"""Which scenarios no atomic rule keeps apart, without holding every pair of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import compress
from operator import or_

from kbeval.logic.knowledge import Findings, Knowledge
from kbeval.model.formulas import Value


class Neighbours:
    """Sets of scenarios are integers, with a bit for each."""

    def __init__(
        self, knowledge: Mapping[str, Knowledge], seen: Collection[str] | None = None
    ) -> None:
        """With `seen`, only those conditions keep scenarios apart."""
        self._knowledge = knowledge
        self._places = {name: place for place, name in enumerate(knowledge)}
        self._narrowing: dict[str, int] = defaultdict(int)  # those that narrow a condition
        self._allowing: dict[tuple[str, Value], int] = defaultdict(int)  # and leave it a value
        for place, known in enumerate(knowledge.values()):
            for condition, values in known.narrowed.items():
                if seen is None or condition in seen:
                    self._narrowing[condition] |= 1 << place
                for value in values:
                    self._allowing[condition, value] |= 1 << place

    def of(self, name: str, start: int = 0) -> list[str]:
        """In the order of declaration, from that place on."""
        near = (1 << len(self._places)) - (1 << start) & ~(1 << self._places[name])
        return self.fitting(self._knowledge[name].narrowed, near)

    def fitting(self, findings: Findings, near: int = -1) -> list[str]:
        """Those whose atomic rules allow the findings."""
        near &= (1 << len(self._places)) - 1
        for condition, values in findings.items():
            agreeing = reduce(or_, (self._allowing[condition, value] for value in values), 0)
            near &= agreeing | ~self._narrowing[condition]
        return list(compress(self._places, map("1".__eq__, reversed(f"{near:b}"))))

    def pairs(self) -> Iterator[tuple[str, str]]:
        for name, place in self._places.items():
            yield from ((name, later) for later in self.of(name, place))
