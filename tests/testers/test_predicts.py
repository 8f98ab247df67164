import numpy as np
import pyarrow as pa
import pytest

from kbeval.testers.base.measurement import Unmeasurable
from tests.testers.fitting import measure, values

MODELS = ["tree", "boosting", "regression"]


def shop(rows, seed=0):
    rng = np.random.default_rng(seed)
    price, noise, taste, style = rng.normal(size=(4, rows))
    colour = rng.choice(["red", "blue", "green"], rows)
    counts = rng.poisson(0.15 * np.exp(-0.5 * price + 0.8 * (colour == "red")))
    return {
        "y": counts > 0,
        "count": counts,
        "revenue": counts * rng.lognormal(3, 1, rows),
        "matched": rng.random(rows) < np.where(taste * style > 0, 0.35, 0.15),
        "price": pa.array(price, mask=rng.random(rows) < 0.1),
        "colour": colour,
        "noise": noise,
        "taste": taste,
        "style": style,
    }


@pytest.mark.parametrize(
    ("outcome", "model"), [*(("y", m) for m in MODELS), ("count", "tree"), ("revenue", "tree")]
)
def test_finds_a_column_that_helps(outcome, model):
    call = f"predicts(of: {outcome}, on: price, given: colour, model: {model})"
    assert values(call, shop(48_000 if outcome == "revenue" else 12_000)) == (True,)


def test_a_large_log_shows_that_noise_does_not_help():
    assert values("predicts(of: y, on: noise, given: [price, colour])", shop(40_000)) == (False,)


def test_a_small_log_never_shows_it():
    evidence = measure("predicts(of: y, on: noise, given: price, margin: 50%)", shop(2_000))
    assert evidence.read(0.05).values == (True, False)
    assert "finding no gain" in evidence.read(0.05).notes[0]
    assert evidence.possible(0.05, growth=10)[0] == (False,)


def test_a_learner_that_cannot_see_the_gain_does_not_deny_it():
    log = shop(30_000)
    assert True in values("predicts(of: matched, on: [taste, style], model: regression)", log)


def test_a_column_that_works_only_through_another_is_not_denied_beside_it():
    log = shop(30_000)
    assert values("predicts(of: matched, on: taste, margin: 6%)", log) == (False,)
    assert True in values("predicts(of: matched, on: taste, beside: style, margin: 6%)", log)


def test_an_id_cannot_carry_a_users_outcome_into_the_held_out_half():
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(400), 30)
    log = {"y": rng.random(len(user)) < rng.beta(0.3, 1, 400)[user], "user": user}
    found = measure("predicts(of: y, on: mark)", {**log, "mark": rng.normal(size=400)[user]})
    assert (found.unit, found.estimate.units) == ("user", 200)
    assert False in found.read(0.05).values


def test_many_idle_categories_do_not_crowd_out_a_useful_column():
    log = shop(12_000)
    log["query"] = np.char.add("q", np.random.default_rng(1).integers(0, 5_000, 12_000).astype(str))
    found = measure("predicts(of: y, on: [query, price])", log)
    assert found.details["first_split"]["column"] == "price"
    assert found.read(0.05).values == (True,)


def test_the_first_split_is_in_the_users_words_under_balanced_priors():
    colour = np.tile(["red", "blue", "green", "blue"], 2_000)
    bought = np.random.default_rng(0).random(8_000) < np.where(colour == "red", 0.4, 0.05)
    found = measure("predicts(of: y, on: colour)", {"y": bought, "colour": colour})
    root = found.charts[1].root
    assert [side.test for side in root.children] == ["colour is blue or green", "colour is red"]
    assert root.rate == pytest.approx(0.5)
    odds = (0.4 / 0.6) / (0.1375 / 0.8625)
    red = root.children[1]
    assert (red.share, red.rate) == pytest.approx((0.25, odds / (1 + odds)), abs=0.02)


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        ({"y": [1] * 200, "x": range(200)}, "shown but not bought"),
        ({"y": [1] * 5 + [0] * 195, "x": np.linspace(0, 1, 200)}, "at least 10"),
        ({"y": [0, 1] * 100, "x": [7] * 200}, "one value throughout"),
    ],
)
def test_declines(columns, reason):
    with pytest.raises(Unmeasurable, match=reason):
        measure("predicts(of: y, on: x)", columns)
