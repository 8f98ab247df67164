"""What to total in a table of orders: which amount, which rows, and each order once."""

from dataclasses import replace

import numpy as np

from kbeval.drafting.columns import Profile, is_fixed_within
from kbeval.drafting.outcomes import MOST_LABELS, meaning_of
from kbeval.drafting.plan import Remark
from kbeval.drafting.shapes.looking import Look
from kbeval.drafting.shapes.totals import Written
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell

_UNDONE = words.LOSS.clear | words.FAULT.clear | {"returned", "void", "voided", "declined", "test"}


def totals_of_orders(
    count: Written, orders: Look, key: Profile, remarks: list[Remark]
) -> list[Written]:
    """The one to judge by, and then the others to offer."""
    amount, order = next(iter(amounts(orders)), None), _order_of_lines(orders, key)
    if amount and amount.bounds[0] < 0 and not order:  # refunds are rows, and net themselves out
        return [replace(count, function="sum", of=spell(amount.name))]
    count = _keeping(count, _kept_by_status(orders), remarks)
    if order:
        count = replace(count, function="distinct", of=spell(order.name))
        if amount and is_fixed_within(amount, order):
            comment = f"Each line of an order repeats {spell(amount.name)}, so it is not summed."
            remarks.append(Remark(comment))
            amount = _part_of(amount, order, orders)
    if not amount:
        for text in (c for c in orders.columns if c.is_text and meaning_of(c.words) is words.MONEY):
            remarks.append(Remark(f"{spell(text.name)} is not all numbers, so orders are counted."))
        return [count]
    summed = replace(count, function="sum", of=spell(amount.name))
    if not orders.cut.unnest and _few_carry(amount):
        comment = f"A few orders hold so much of {spell(amount.name)} that its total is noisy."
        remarks.append(Remark(comment))
        return [count, _keeping(summed, _kept_by_flag(orders), [])]
    summed = _keeping(summed, _kept_by_flag(orders), remarks)
    return [summed] if orders.cut.unnest else [summed, count]


def amounts(orders: Look) -> list[Profile]:
    numbers = _numbers(orders)
    money = [column for column in numbers if meaning_of(column.words) is words.MONEY]
    return money + [column for column in numbers if "total" in column.words]


def _numbers(orders: Look) -> list[Profile]:
    own = (c for c in orders.columns if not orders.cut.unnest or c.name in orders.elements)
    return [c for c in own if c.is_numeric and not c.named_as_id and not c.is_flag]


def _kept_by_status(orders: Look) -> list[str]:
    tests = []
    for column in (c for c in orders.columns if c.is_text and 1 < c.distinct <= MOST_LABELS):
        undone = [level for level in column.levels if words.words_of(level) & _UNDONE]
        if undone and len(undone) < column.distinct:
            tests.append(_unless(column, f"not in [{', '.join(map(quote, undone))}]"))
    return tests


def _kept_by_flag(orders: Look) -> list[str]:
    flags = (c for c in orders.columns if c.is_flag and c.distinct > 1 and c.words & _UNDONE)
    return [_unless(column, "= 0") for column in flags if not column.words & words.NEGATIONS]


def _unless(column: Profile, test: str) -> str:
    name = spell(column.name)
    return f"({name} is missing or {name} {test})" if column.has_missing else f"{name} {test}"


def _keeping(total: Written, tests: list[str], remarks: list[Remark]) -> Written:
    if tests:
        remarks.append(Remark(f"Orders that were undone don't count: {' and '.join(tests)}."))
    return replace(total, where=" and ".join(filter(None, [total.where, *tests])))


def _order_of_lines(orders: Look, key: Profile) -> Profile | None:
    """An id that several rows of one user share."""
    ids = [c for c in orders.columns if c is not key and c.named_as_id and c.words & words.DEAL]
    ids += [c for c in orders.columns if c.words in ({"order"}, {"order", "number"}, {"invoice"})]
    repeating = (c for c in ids if 1 < c.distinct < 0.98 * np.count_nonzero(c.codes >= 0))
    return next((column for column in repeating if is_fixed_within(key, column)), None)


def _part_of(whole: Profile, order: Profile, orders: Look) -> Profile | None:
    """The column whose lines add up to their order's amount."""
    for column in _numbers(orders):
        sums = np.bincount(order.codes + 1, np.nan_to_num(column.values))[order.codes + 1]
        if column is not whole and np.isclose(sums, whole.values, rtol=0.01).mean() > 0.9:
            return column
    return None


def _few_carry(amount: Profile) -> bool:
    """Whether the largest thousandth of the amounts makes most of their total's noise."""
    squares = np.sort(np.nan_to_num(amount.values) ** 2)
    return bool(2 * squares[len(squares) - len(squares) // 1000 :].sum() > squares.sum())
