"""Adding, removing, reordering or renaming conditions, roles and columns changes no estimate."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import kbeval
from kbeval import KbevalError, Kind, Measurement
from kbeval.data.planner import selection

IDS = "user: {who}, list: {page}"
CALLS = {
    "level": f"level(of: {{spend}}, against: 1, {IDS})",
    "filtered": f"level(of: {{click}}, per: {{spend}}, where: {{price}} > 0, {IDS})",
    "trend": "trend(of: {spend}, over: {paid})",
    "by_day": f"correlation(of: {{click}}, with: {{spend}}, over: {{at}}, {IDS})",
    "by_colour": "correlation(of: {click}, with: {spend}, per: {colour}, over: {at})",
    "lift": "difference(of: {spend}, between: {side}, unit: {who}, time: {at}, control: a)",
    "by_size": "difference(of: {click}, between: {size}, control: s, treatment: m, list: {page})",
    "ratio": "sample_ratio(between: {side}, unit: {who}, split: 50%, control: a)",
    "effect": f"effect(of: {{click}}, on: {{price}}, given: [{{shop}}, {{score}}], {IDS})",
    "no_ids": "effect(of: {click}, on: {score}, given: [{price}, {colour}, {shop}])",
    "predicts": f"predicts(of: {{click}}, on: [{{score}}, {{shop}}], given: {{price}}, {IDS})",
    "gradient": f"rank_gradient(of: {{click}}, position: {{slot}}, {IDS})",
    "appeal": "appeal_order(of: {click}, position: {slot}, "
    f"attributes: [{{price}}, {{score}}, {{colour}}, {{shop}}], {IDS})",
    "custom": "average(of: {spend})",
}
# None is the name of a role that testers read unasked, or one that makes `judge` stop and ask.
NAMES = [
    "pctr",
    "page_view",
    "item_id",
    "arm",
    "session",
    "sku",
    "rank",
    "position",
    "outcome",
    "ID",
    "zip",
    "weight",
    "x",
    "y",
    "z",
]


@kbeval.tester(of=Kind.NUMBER)
def average(log, *, of):
    return Measurement(kbeval.mean(log, of), 0)


def shop(seed, lists=900):
    rng = np.random.default_rng(seed)
    page, slot = np.divmod(np.arange(lists * 5), 5)
    rows, who = len(page), rng.integers(300, size=lists)[page]
    score = rng.normal(size=rows) - 0.3 * slot
    at = pd.Timestamp("2025-03-03") + pd.to_timedelta(page * 28 // lists, "D")
    log = pd.DataFrame(
        {
            "page": page,
            "slot": slot + 1,
            "who": who,
            "side": np.where(who % 2, "a", "b"),
            "size": np.array(["s", "m", "l"])[page % 3],
            "at": at,
            "paid": at,
            "click": rng.random(rows) < 0.3 * np.exp(0.4 * score) / (slot + 1),
            "spend": rng.gamma(2, 1, rows).round(2),
            "price": rng.normal(1, 1, rows).round(2),
            "score": score.round(3),
            "shop": rng.integers(40, size=rows),
            "colour": rng.choice([f"colour {n}" for n in range(12)], rows),
        }
    )
    for name in ("paid", "page", "who", "price", "spend"):
        log[name] = log[name].mask(rng.random(rows) < (0.4 if name == "paid" else 0.03))
    return pd.concat([log, log.sample(200 * (seed % 2), random_state=0)], ignore_index=True)


def judge(path, log, conditions, roles, columns, **options):
    lines = [
        f"condition {name} = {CALLS[call].format(**roles)}" for name, call in conditions.items()
    ]
    used = [key for key in roles if any(f"{{{key}}}" in CALLS[c] for c in conditions.values())]
    lines += [f"column {roles[key]} = {columns[key]}" for key in used]
    path.write_text("\n".join(["scenarios a, b", "set missing_outcome = drop", *lines]))
    verdict = kbeval.judge(path, log.rename(columns=columns), testers=[average], **options)
    return {
        (call, index): (found.estimate, *(found.interval or ()), found.units, found.measured)
        for index, part in enumerate([verdict, *verdict.groups])
        for name, call in conditions.items()
        for found in [part.conditions[name]]
    }


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_no_change_to_the_others_moves_an_estimate(tmp_path, monkeypatch, seed, sampled):
    if sampled:
        monkeypatch.setattr(selection, "WHOLE_ROWS", 1_500)
        monkeypatch.setattr(selection, "MOST_ROWS", 2_500)
    log, rng, path = shop(seed), random.Random(seed), tmp_path / "rules.kb"
    same = {name: name for name in log}
    options = {"by": "half"} if seed > 1 else {}
    log["half"] = log["shop"] % 1 + (log["at"].dt.day > 16)
    everything = judge(path, log, {name: name for name in CALLS}, same, same, **options)
    assert all(measured for (_, group), (*_, measured) in everything.items() if not group)
    calls = rng.sample(list(CALLS), len(CALLS))
    for some in (calls[:1], calls[1:5], calls[5:]):
        roles, columns = (dict(zip(same, rng.sample(NAMES, len(same)), strict=True)) for _ in "rc")
        roles = {
            key: f"{name}_" if name in columns.values() else name for key, name in roles.items()
        }
        other = log.assign(idle=range(len(log))).sample(frac=1, axis=1, random_state=seed)
        conditions = {f"c{rng.randrange(10**6)}": call for call in some}
        for key, found in judge(path, other, conditions, roles, columns, **options).items():
            assert found == pytest.approx(everything[key], rel=1e-9), key


def ranked(name, lists=2_000):
    rng = np.random.default_rng(0)
    quality = rng.normal(size=(lists, 10))
    order = np.argsort(-quality - rng.normal(size=quality.shape), axis=1)
    quality = np.take_along_axis(quality, order, axis=1).ravel()
    page, slot = np.divmod(np.arange(len(quality)), 10)
    click = rng.random(len(page)) < 0.15 * np.exp(0.6 * quality) / (slot + 1) ** 0.7
    return pd.DataFrame({"list": page, "position": slot, "outcome": click, name: quality})


def appeal(log, product, **options):
    return kbeval.judge("ranking", log, {"product": product}, **options).conditions["appeal_order"]


@pytest.mark.parametrize("name", ["pctr", "predicted_clicks", "hotel_id"])
def test_a_score_is_good_under_any_name(name):
    plain, named = appeal(ranked("score"), "score"), appeal(ranked(name), name)
    assert (named.values, named.interval) == (("positive",), plain.interval)


@pytest.mark.parametrize("name", ["time_in_view", "past_clicks"])
def test_a_telling_name_asks_and_its_answer_gives_the_same_estimate(name):
    with pytest.raises(KbevalError, match="unclear-attribute") as asked:
        appeal(ranked(name), name)
    setting, answer = re.search(r'set (\w+) = "(.*)"', str(asked.value)).groups()
    answered = appeal(ranked(name), name, settings={setting: answer})
    assert answered.interval == appeal(ranked("score"), "score").interval


def test_a_pattern_keeps_a_column_that_another_condition_mentions(tmp_path):
    log, rules = ranked("product_quality"), tmp_path / "rules.kb"
    rules.write_text('include "ranking"\ncondition extra = level(of: product_quality)')
    extended = kbeval.judge(rules, log, {"product": "product_*"}).conditions["appeal_order"]
    assert extended.estimate == appeal(log, "product_*").estimate


def test_rows_are_counted_where_they_are_left_out(tmp_path):
    log, rules = shop(0).rename(columns={"who": "user"}), tmp_path / "rules.kb"
    rules.write_text(
        "scenarios a, b\ncondition rise = trend(of: click, over: paid)\n"
        "condition rate = level(of: click)"
    )
    found = kbeval.judge(rules, log)
    assert found.log.rows_used == len(log)
    lacking = log["paid"].isna().sum()
    assert f"Left out of `rise` alone: {lacking:,} rows missing paid." in found.log.notes


def test_a_custom_tester_is_clustered_by_user_on_its_own(tmp_path):
    log, rules = shop(0).dropna().rename(columns={"who": "user"}), tmp_path / "rules.kb"
    rules.write_text("scenarios a, b\ncondition c = average(of: spend)")
    assert kbeval.judge(rules, log, testers=[average]).conditions["c"].units == log.user.nunique()
