import pytest

from kbeval.judging.verdict import Judgement, Tipping
from kbeval.judging.views import wording
from kbeval.model.evidence import Evidence


@pytest.mark.parametrize(("margin", "shown"), [(0.05, "0.05"), (2.0, "2"), (12_500.0, "12,500")])
def test_a_margin_is_written_as_it_would_be_typed(margin, shown):
    judgement = Judgement(("good",), {"spend": Evidence(("positive",))})
    point = Tipping("spend", margin, 2 * margin)
    assert wording.tipping(point, judgement).endswith(f"it is {shown} now.")
