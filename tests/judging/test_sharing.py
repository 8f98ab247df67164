import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbeval.judging.sharing import share
from kbeval.testers.base.measurement import Estimate, Measurement, Unmeasurable

MEASURED = Measurement(Estimate(0, 1, 100), 1)
GUARD = Measurement(Estimate(0, 1, 100), 0, alpha=0.001)
TOO_FEW, LACKING = Unmeasurable("", too_few=True), Unmeasurable("", lacks=("x",))

readings = st.fixed_dictionaries(
    {
        **dict.fromkeys("abc", st.sampled_from([MEASURED, TOO_FEW, LACKING])),
        "guard": st.sampled_from([GUARD, TOO_FEW]),
    }
)
parts = st.lists(
    st.tuples(readings, st.sampled_from([None, "1", "2", "3"])), min_size=1, max_size=9
)


@given(
    parts,
    st.sets(st.sampled_from(["a", "b", "c", "guard"])),
    st.sampled_from([1e-4, 0.05]),
    st.booleans(),
)
def test_what_can_rule_a_scenario_out_never_gets_more_than_alpha(
    parts, consulted, alpha, sequential
):
    found, periods = zip(*parts, strict=True)
    shares = share(alpha, found, periods, consulted, sequential)
    spent = sum(level for part in shares for name, level in part.items() if name in consulted)
    assert spent <= alpha * (1 + 1e-9)
    for part, levels in zip(found, shares, strict=True):
        assert all(levels[name] > 0 for name in part if isinstance(part[name], Measurement))


def test_only_what_was_measured_and_matters_takes_a_share():
    part = {"a": MEASURED, "b": TOO_FEW, "idle": MEASURED, "guard": GUARD}
    (shares,) = share(0.05, [part], [None], {"a", "b", "guard"}, sequential=False)
    assert shares == pytest.approx({"a": 0.049, "idle": 0.0245, "guard": 0.001})


def test_new_periods_leave_earlier_shares_unchanged_under_sequential():
    def shares(periods):
        return share(0.05, [{"a": MEASURED}] * len(periods), periods, {"a"}, sequential=True)

    assert shares([None, "1", "2", "3"])[:3] == shares([None, "1", "2"])
