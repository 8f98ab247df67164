"""A report is forwarded, so it names files without the folders that hold them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import partial

_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:[/\\]")
_STEP = re.compile(r"[^/\\]*[/\\]?")


def folder_hider(files: Iterable[str]) -> Callable[[str], str]:
    """Takes these files' folders out of a text, wherever it mentions them."""
    folders = sorted(set(_folders(set(files))), key=len, reverse=True)
    pattern = rf"(?<![\w/\\])(?:{'|'.join(map(re.escape, folders))})(?=\S)"
    return partial(re.compile(pattern).sub, "") if folders else str


def _folders(files: set[str]) -> Iterator[str]:
    """Of each absolute path, all but the shortest ending that tells it from the others.

    The folders above that count too, but for the topmost: `/home/` also starts a shop's pages.
    """
    paths = [tuple(_STEP.findall(file)[:-1]) for file in files if _ABSOLUTE.match(file)]
    endings = Counter(steps[start:] for steps in paths for start in range(len(steps)))
    for steps in paths:
        depth = max((n for n in range(len(steps)) if endings[steps[n:]] == 1), default=0)
        yield from ("".join(steps[:n]) for n in range(max(2, min(3, depth)), depth + 1))
