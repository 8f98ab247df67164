"""The testers that a rule base can call: the shipped ones, installed ones and the caller's."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path

from kbeval.model.errors import error
from kbeval.model.specs import TesterSpec

ENTRY_POINT_GROUP = "kbeval.testers"
SHIPPED = sorted(path.stem for path in Path(__file__).parents[1].glob("[a-z]*.py"))


class Catalogue(Mapping[str, TesterSpec]):
    """Imports a tester when it is named, and looks through installed packages last."""

    def __init__(self, extra: Iterable[TesterSpec] = ()) -> None:
        self._extra = {spec.name: spec for spec in extra}

    def __getitem__(self, name: str) -> TesterSpec:
        if name in self._extra:
            return self._extra[name]
        return _shipped(name) if name in SHIPPED else self._installed[name]

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*SHIPPED, *self._extra, *self._installed]))

    def __len__(self) -> int:
        return len(list(iter(self)))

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


@cache
def _shipped(name: str) -> TesterSpec:
    module = import_module(f"kbeval.testers.{name}")
    spec: TesterSpec = getattr(module, name.title().replace("_", "")).spec()
    return spec
