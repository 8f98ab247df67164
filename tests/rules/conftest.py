import pytest

from kbeval.model.errors import KbevalError
from kbeval.model.formulas import DIRECTION
from kbeval.model.roles import Kind
from kbeval.model.specs import Amount, Parameter, TesterSpec
from kbeval.rules.loading import Overrides, parse_rules
from kbeval.rules.mistakes import PREAMBLE

_PARAMETERS = {
    "of": Parameter(Kind.OUTCOME),
    "against": Parameter(Kind.AMOUNT),
    "margin": Parameter(Kind.AMOUNT, required=False, default=Amount(0.01, percent=True)),
    "on": Parameter(Kind.ATTRIBUTES, required=False),
    "user": Parameter(Kind.LABEL, required=False, role="user"),
    "control": Parameter(Kind.WORD, required=False),
    "model": Parameter(Kind.WORD, required=False, default="tree", choices=("tree", "linear")),
}


@pytest.fixture(scope="session")
def testers():
    return {"level": TesterSpec("level", "", DIRECTION, _PARAMETERS, None)}


@pytest.fixture(scope="session")
def read(testers):
    """Statements after the catalogue's preamble, which has three lines."""

    def read(text, preamble=PREAMBLE, **overrides):
        return parse_rules(preamble + text, testers, Overrides(**overrides), file="shop.kb")

    return read


@pytest.fixture(scope="session")
def refused(read):
    def refused(*text, **overrides):
        with pytest.raises(KbevalError) as raised:
            read(*text, **overrides)
        return raised.value.problems

    return refused
