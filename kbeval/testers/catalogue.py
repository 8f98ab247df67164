"""The testers that a rule base can call: the shipped ones, installed ones and the caller's."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from kbeval.model.errors import error
from kbeval.model.specs import TesterSpec
from kbeval.testers.specs import clickstream, metrics, models, ranking

ENTRY_POINT_GROUP = "kbeval.testers"
SHIPPED = (*models.SPECS, *metrics.SPECS, *ranking.SPECS, *clickstream.SPECS)


class Catalogue(Mapping[str, TesterSpec]):
    """Looks through installed packages only for a name that it lacks, since that is slow."""

    def __init__(self, extra: Iterable[TesterSpec] = ()) -> None:
        self._known = {spec.name: spec for spec in (*SHIPPED, *extra)}

    def __getitem__(self, name: str) -> TesterSpec:
        return self._known[name] if name in self._known else self._installed[name]

    def __iter__(self) -> Iterator[str]:
        return iter({**self._known, **self._installed})

    def __len__(self) -> int:
        return len({**self._known, **self._installed})

    @cached_property
    def _installed(self) -> dict[str, TesterSpec]:
        from importlib.metadata import entry_points

        found = {}
        for point in entry_points(group=ENTRY_POINT_GROUP):
            try:
                spec = point.load()
            except (ImportError, AttributeError) as cause:
                raise error("broken-tester", f"cannot load `{point.value}`: {cause}") from cause
            if not isinstance(spec, TesterSpec):
                hint = "Decorate the function with `kbeval.tester`."
                raise error("broken-tester", f"`{point.value}` is not a tester", hint=hint)
            found[spec.name] = spec
        return found
