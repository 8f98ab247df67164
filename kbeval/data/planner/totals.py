"""Answers `Totals` that share their units and cells with one query."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations_with_replacement

import narwhals as nw
import numpy as np

from kbeval.data.answers import Cells
from kbeval.data.engines.engine import Arrays, Engine, Frame
from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.planner.compiling import OF_UNIT, compiled
from kbeval.data.terms import Term

_MOST_CELLS = 5_000_000  # of all groups together, which then fit in a few hundred MB
_UNITS = "_units"

Aggregate = tuple[str, tuple[Term, ...]]


def query_key(need: Totals) -> object:
    return tuple(filter(None, need.unit)), tuple(need.by.values()), need.where, need.most


def answer_totals(
    engine: Engine,
    rows: Frame,
    needs: Sequence[Totals],
    keys: list[str],
    groups: int,
    gaps: Collection[Field],
) -> list[list[Cells]]:
    """For each need, the cells of each group."""
    first = needs[0]
    wanted = dict.fromkeys(aggregate for need in needs for aggregate in _aggregates(need))
    names = {aggregate: f"_a{index}" for index, aggregate in enumerate(wanted)}
    terms = _named([*first.by.values(), *(term for _, over in wanted for term in over)], "_t")
    units, computed = _units(engine, rows, first, terms, keys, gaps)
    if terms:
        units = units.with_columns(**{n: compiled(term, computed) for term, n in terms.items()})
    by = [*keys, *dict.fromkeys(terms[term] for term in first.by.values())]
    aggregates = {_UNITS: nw.len()} | {
        name: _aggregated(how, [terms[term] for term in over])
        for (how, over), name in names.items()
    }
    most = min(first.most * groups, _MOST_CELLS)
    if by:
        found = engine.collect(units.group_by(*by).agg(**aggregates).sort(*by).head(most + 1))
    else:
        found = engine.collect(units.select(**aggregates).filter(nw.col(_UNITS) > 0))
    size = len(found[_UNITS])
    edges = np.searchsorted(found[keys[0]], np.arange(groups + 1)).tolist() if keys else [0, size]
    # Equal needs get the same objects, so that their testers can share what they derive.
    alike = [needs.index(need) for need in needs]
    every = {n: _cells(needs[n], found, names, terms, complete=size <= most) for n in set(alike)}
    parts = {n: [c.part(slice(*edges[i : i + 2])) for i in range(groups)] for n, c in every.items()}
    return [parts[n] for n in alike]


def _aggregates(need: Totals) -> Iterable[Aggregate]:
    for how, terms in _plain(need):
        yield from ((how, (term,)) for term in terms.values())
    yield from (("mean", (term,)) for term in need.moments.values())
    yield from (("cov", pair) for pair in combinations_with_replacement(need.moments.values(), 2))


def _plain(need: Totals) -> Iterable[tuple[str, Mapping[str, Term]]]:
    return ("sum", need.sums), ("min", need.lows), ("max", need.highs)


def _aggregated(how: str, columns: Sequence[str]) -> nw.Expr:
    """Engines update a covariance stably, which sums of products would not be."""
    found: nw.Expr = nw.cov(*columns) if how == "cov" else getattr(nw.col(*columns), how)()
    return found


def _named(terms: Iterable[Term], prefix: str) -> dict[Term, str]:
    return {term: f"{prefix}{index}" for index, term in enumerate(dict.fromkeys(terms))}


def _parts(terms: Iterable[Term], prefix: str, *operations: str) -> dict[Term, str]:
    return _named((part for term in terms for part in term.find(*operations)), prefix)


def _operands(frame: Frame, parts: Mapping[Term, str], computed: Mapping[Term, str]) -> Frame:
    """With what each part aggregates, under that part's name."""
    values = {name: compiled(part.operands[0], computed) for part, name in parts.items()}
    return frame.with_columns(**values) if values else frame


def _units(
    engine: Engine,
    rows: Frame,
    need: Totals,
    terms: Collection[Term],
    keys: list[str],
    gaps: Collection[Field],
) -> tuple[Frame, dict[Term, str]]:
    """One row a unit, and the parts of the terms that it holds."""
    computed = _parts([*terms, *filter(None, [need.where])], "_p", "previous")
    for part, name in computed.items():
        value, within, order = part.operands
        before, among = compiled(value, {}).shift(1), [*keys, within.name] if within else keys
        rows = rows.with_columns(
            before.over(*among, order_by=[field.name for field in order]).alias(name)
        )
    if days := _parts(terms, "_d", "days"):  # Narwhals has no epoch that both engines support
        micros = {
            name: engine.to_micros(d.operands[0].operands[0].name) for d, name in days.items()
        }
        rows = engine.select(rows, {n: f"{sql} / 864e8" for n, sql in micros.items()}, keep=True)
        computed |= days
    if need.where is not None:
        rows = rows.filter(compiled(need.where, computed))
    ids = []
    for key in filter(None, need.unit):
        if isinstance(key, Term):  # which the need's `where` must keep from being missing
            rows = rows.with_columns(_key=compiled(key, computed))
        ids.append(Field("_key", "", "text") if isinstance(key, Term) else key)
    if ids:
        own = _parts(terms, "_u", *OF_UNIT)
        rows, computed = _gathered(_operands(rows, own, computed), ids, own, keys, gaps), own
    if overall := _parts(terms, "_o", "overall"):
        parts, sums = _operands(rows, overall, computed), nw.col(*overall.values()).sum()
        if keys:
            rows = rows.join(parts.group_by(*keys).agg(sums), on=keys)
        else:
            rows = rows.join(parts.select(sums), how="cross")
    return rows, computed | overall


def _gathered(
    rows: Frame, ids: list[Field], own: Mapping[Term, str], keys: list[str], gaps: Collection[Field]
) -> Frame:
    """Rows go by the first id that they have, and stand alone with none."""
    aggregates = [_aggregated(part.operation, [name]) for part, name in own.items()]
    kept, parts = [*keys, *own.values(), "_rows"], []
    for field in ids:
        known = rows.drop_nulls(field.name) if field in gaps else rows
        units = known.group_by(*keys, field.name).agg(*aggregates, _rows=nw.len())
        parts.append(units.select(kept))
        if field not in gaps:
            return nw.concat(parts)
        rows = rows.filter(field.col.is_null())
    return nw.concat([*parts, rows.with_columns(_rows=nw.lit(1, nw.Int64)).select(kept)])


def _cells(
    need: Totals,
    found: Arrays,
    names: Mapping[Aggregate, str],
    terms: Mapping[Term, str],
    complete: bool,
) -> Cells:
    columns = {name: found[terms[term]] for name, term in need.by.items()}
    for how, wanted in _plain(need):
        columns |= {name: found[names[how, (term,)]] for name, term in wanted.items()}
    units, listed = found[_UNITS], list(need.moments.values())
    means = np.zeros((len(units), len(listed)))
    covariances = np.zeros((len(units), len(listed), len(listed)))
    for (i, first), (j, second) in combinations_with_replacement(enumerate(listed), 2):
        means[:, i] = found[names["mean", (first,)]]
        covariance = np.where(units > 1, found[names["cov", (first, second)]], 0)
        covariances[:, i, j] = covariances[:, j, i] = covariance
    return Cells(columns, units, tuple(need.moments), means, covariances, complete)
