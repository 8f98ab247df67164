import pytest

from kbeval.judging.verdict import Tipping
from kbeval.judging.views import wording


@pytest.mark.parametrize(("margin", "shown"), [(0.05, "0.05"), (2.0, "2"), (12_500.0, "12,500")])
def test_a_margin_is_written_as_it_would_be_typed(margin, shown):
    assert wording.tipping(Tipping("spend", margin, 2 * margin)).endswith(f"it is {shown} now.")
