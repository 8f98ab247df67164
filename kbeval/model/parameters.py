"""What each parameter of the Python API takes. The tables are checked as they are read."""

from kbeval.model.signatures import (
    ANY,
    FLAG,
    NONE,
    NUMBER,
    PATH,
    TEXT,
    TEXTS,
    WHOLE,
    Takes,
    instance,
    mapping,
    pair,
    several,
)
from kbeval.model.specs import TesterSpec

_COLUMNS = TEXT | several("a list of names", TEXT | WHOLE)
_TESTER = instance("a tester", TesterSpec)
_GROUPED: list[tuple[str, Takes]] = [
    ("scenario by every where time_format decimal log_format", TEXT | NONE),
    ("sheet engine master missing_outcome", TEXT | NONE),
    ("encoding", TEXT),
    ("count cheapest explain sequential detail ignore_source header quotes", FLAG | NONE),
    ("alpha test_share", NUMBER),
    ("memory max_size", NUMBER | NONE),
    ("top", WHOLE),
    ("limit", WHOLE | NONE),
    ("seed", Takes("a whole number from 0", lambda seed: WHOLE.fits(seed) and seed >= 0)),
    ("link_sources list_sources", TEXTS),
    ("models", TEXTS | NONE),
    ("export_train", PATH | NONE),
    ("progress", Takes("a function", callable)),
    ("columns", mapping("a dict from roles to columns' names", TEXT, _COLUMNS) | NONE),
    ("settings", mapping("a dict from settings to their values", TEXT, ANY) | NONE),
    ("given observed", TEXTS | mapping("a dict from conditions to their values", TEXT, ANY) | NONE),
    ("tables", mapping("a dict from names to tables", TEXT, ANY)),
    ("testers", several("a list of functions under `@kbeval.tester`", _TESTER)),
    (
        "join",
        mapping("a dict that maps keys to tables", TEXTS, ANY)
        | several("a list of such pairs", pair(TEXTS, ANY)),
    ),
]
PARAMETERS = {name: takes for names, takes in _GROUPED for name in names.split()}
