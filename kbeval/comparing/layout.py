"""Reads what pages link to, and the lists that the live recommender or a user's model gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kbeval.comparing.pairs import EMPTY, Flags, Ints, Lists, Pairs, place_in_run
from kbeval.comparing.tables import encode, look_up, read_table
from kbeval.data.options import Reading
from kbeval.model.errors import KbevalError, error
from kbeval.model.intake import Intake
from kbeval.model.roles import Input, Kind, Role
from kbeval.model.text import count, join

_PAGE = Input(Role("item", description="the item whose page this is"), Kind.LABEL)
_TARGET = Input(Role("target", description="the item that the page links to"), Kind.LABEL)
_RANK = Input(Role("rank", description="the place in the list, lowest first"), Kind.POSITION)
_RECOMMENDED = Input(Role("recommended", description="an item in the page's list"), Kind.LABEL)
_LEAST_STEPS = 20  # from one rank to the next; fewer can be uneven by chance
_FEW_LISTS = 0.1  # as a share of the padded ones


@dataclass(frozen=True)
class Panel:
    pairs: Pairs  # every one in the file
    lists: Lists  # the top of each list
    intake: Intake
    notes: tuple[str, ...]


def read_links(data: Any, items: pa.Array, reading: Reading) -> Panel:
    table, intake = _read(data, [_PAGE, _TARGET], reading)
    page, target = look_up(table["item"], items), look_up(table["target"], items)
    notes = _unknown(page, target, intake, items, "they are left out")
    return Panel(Pairs.of(page, target, len(items)), page[:0], intake, notes)


def read_lists(data: Any, items: pa.Array, top: int, reading: Reading | None = None) -> Panel:
    """An item that nobody clicked keeps its slot, as it would on the page, and never hits."""
    table, intake = _read(data, [_PAGE, _RANK, _RECOMMENDED], reading or Reading())
    page, target = look_up(table["item"], items), look_up(table["recommended"], items)
    notes = _unknown(page, target, intake, items, "they can't be hits")

    own = (page == target) & (page != EMPTY)
    code, distinct = encode(table["recommended"])
    rank = np.asarray(table["rank"])
    order = np.lexsort((code, rank, page))
    order = order[page[order] != EMPTY]
    name = join(intake.sources)
    _refuse_scores(name, rank[order], page[order])
    padding = _padding(page[order], code[order])
    if padding.any():
        filler, padded = distinct[code[order][padding][0]], count(padding.sum(), "row")
        notes += (f"{name} fills up short lists with `{filler}` in {padded}; those are skipped.",)
        own[order[padding]] = False
    order = order[~padding & ~own[order]]
    _, once = np.unique(page[order].astype(np.int64) * len(distinct) + code[order], True)
    rows = order[np.sort(once)]
    slots = place_in_run(page[rows])
    lists = np.full((len(items), top), EMPTY, np.int32)
    lists[page[rows][slots < top], slots[slots < top]] = target[rows][slots < top]

    if own.any():
        notes += (
            f"{name} lists a page's own item in {count(own.sum(), 'row')}; those are skipped.",
        )
    if shared := int(((slots[1:] > 0) & (np.diff(rank[rows]) == 0)).sum()):
        notes += (
            f"{name} repeats a page's rank in {count(shared, 'row')}; those go in order of id.",
        )
    return Panel(Pairs.of(page, target, len(items)), lists, intake, notes)


def _refuse_scores(name: str, rank: Ints, page: Ints) -> None:
    """Ranks go down a list in even steps. Counts read as ranks would turn each list over."""
    steps = np.diff(rank)[np.diff(page) == 0]
    # Ranks stay within twice the longest list, even if some items were filtered out of it.
    if len(steps) < _LEAST_STEPS or rank.max() <= 2 * np.bincount(page).max():
        return
    _, alike = np.unique(steps[steps > 0], return_counts=True)
    if alike.max(initial=0) < len(steps) / 2:
        message = (
            f"`rank` in {name} runs to {rank.max():,} in uneven steps, so it looks like a score"
        )
        hint = "Number each page's list from 1, with the best first."
        raise error("not-a-position", message, hint=hint)


def _padding(page: Ints, code: Ints) -> Flags:
    """The rows of one id that is repeated to the end of several lists, as 0 often is.

    It may be a real item's id too, and would then score hits that the model never earned.
    """
    if not len(page):
        return np.zeros(0, np.bool_)
    starts = np.append(True, (np.diff(page) != 0) | (np.diff(code) != 0))
    run = np.cumsum(starts) - 1
    last = np.flatnonzero(np.append(np.diff(page) != 0, True))
    last = last[~starts[last]]
    if len(last) < 2 or len(np.unique(code[last])) > 1:
        return np.zeros(len(page), np.bool_)
    padding: Flags = np.isin(run, run[last])
    # Where the model does recommend that id, and its lists are all of one length but for a few
    # that are one short, those end on the item itself.
    begins = np.flatnonzero(padding & starts)
    lengths = place_in_run(page)[begins]
    short = lengths.max() - lengths
    if (code[~padding] == code[last[0]]).any() and short.max() == 1 and short.mean() < _FEW_LISTS:
        padding[begins[short == 1]] = False
    return padding


def name_of(data: Any, otherwise: str) -> str:
    """A file's stem: `als` for `runs/als.csv.gz`."""
    if not isinstance(data, str | PathLike):
        return otherwise
    return Path(Path(data).name.removesuffix(".gz")).stem or otherwise


def named(recommendations: Any) -> list[tuple[str, Any]]:
    """From a path or frame, several of them, or a mapping from names to them."""
    if isinstance(recommendations, Mapping):
        return [(str(name), data) for name, data in recommendations.items()]
    if isinstance(recommendations, str) or not isinstance(recommendations, Sequence):
        recommendations = [recommendations]
    return [(name_of(data, f"model {n}"), data) for n, data in enumerate(recommendations, 1)]


def _read(data: Any, needs: list[Input], reading: Reading) -> tuple[Mapping[str, Any], Intake]:
    """A filter, a join, a sheet and `-c` belong to the click log alone."""
    try:
        return read_table(
            data, needs, replace(reading, where=None, joins=(), tables={}, sheet=None)
        )
    except KbevalError as cause:
        hint = f"Its header must name {join(need.role.name for need in needs)}."
        problems = (
            replace(p, hint=hint) if p.code == "missing-column" else p for p in cause.problems
        )
        raise KbevalError(*problems) from None


def _unknown(
    page: Ints, target: Ints, intake: Intake, items: pa.Array, fate: str
) -> tuple[str, ...]:
    unknown, name = int(((page == EMPTY) | (target == EMPTY)).sum()), join(intake.sources)
    if ((page == EMPTY) | (target == EMPTY) | (page == target)).all():
        some = join(f"`{id_}`" for id_ in items[:3].to_pylist())
        hint = f"Ids must be spelled as in the clicks, which have {some}."
        raise error(
            "unknown-items", f"no row of {name} joins two items that were clicked", hint=hint
        )
    if not unknown:
        return ()
    rows = f"{unknown:,} of {count(len(page), 'row')}"
    return (f"{name} has an unknown item, which nobody clicked, in {rows}; {fate}.",)
