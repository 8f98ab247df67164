"""Large rule bases, in a process whose address space is bounded."""

import random
import subprocess
import sys
from itertools import combinations

import pytest

from kbeval.logic import sat
from kbeval.logic.checking import check
from kbeval.logic.knowledge import knowledge_of
from kbeval.logic.neighbours import Neighbours
from kbeval.logic.solving import solve
from kbeval.rules.loading import parse_rules
from tests.logic.bases import minimal_sets, random_base


def names(prefix, number, between=", "):
    return between.join(f"{prefix}{n}" for n in range(number))


def alike():
    return f"scenarios {names('s', 3000)}\ncondition x, y\nif s0 then x\nif not s0 then not x or y"


def entangled():
    draw = random.Random(0)
    rules = (
        f"if s{scenario} then " + " or ".join(f"c{n}" for n in draw.sample(range(400), 3))
        for scenario in range(600)
        for _ in range(5)
    )
    return "\n".join([f"scenarios {names('s', 600)}", f"condition {names('c', 400)}", *rules])


def many_values():
    rules = "if a then v is v1 or y\nif b then v is not v1 and not y"
    return f"scenarios a, b\ncondition v: {names('v', 10_000, ' | ')}\ncondition y\n{rules}"


@pytest.mark.skipif(sys.platform != "linux", reason="bounds memory as Linux does")
@pytest.mark.parametrize(
    ("write", "command", "said"),
    [
        (alike, "check", "not adequate: 2,999 faults"),
        (entangled, "check", "is consistent"),
        (many_values, "solve", "a: 2 minimal distinguishing sets"),
    ],
)
def test_memory_grows_with_the_file(tmp_path, monkeypatch, write, command, said):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves address space
    (tmp_path / "big.kb").write_text(write())
    bounded = ["sh", "-c", 'ulimit -v 1500000; exec "$@"', "sh", sys.executable, "-m", "kbeval"]
    done = subprocess.run([*bounded, command, tmp_path / "big.kb"], capture_output=True, text=True)
    assert said in done.stdout, done.stderr


def test_a_solver_that_was_stopped_gives_the_same_answers(monkeypatch):
    monkeypatch.setattr(sat, "MOST_SOLVERS", 1)
    monkeypatch.setattr(sat, "_STARTED", sat._Started())
    for seed in range(150):
        base = random_base(seed)
        truth, found = minimal_sets(base), solve(base, count=True).scenarios
        assert {name: found[name].count for name in truth} == {s: len(truth[s]) for s in truth}
        faults = {f.scenario for f in check(base).findings if f.severity == "fault"}
        assert faults == {name for name in truth if not truth[name]}


def test_neighbours_are_the_scenarios_whose_values_meet():
    draw, values = random.Random(0), {}
    lines = [f"scenarios {names('s', 70)}", *(f"condition c{n}: x | y | z" for n in range(4))]
    for s in range(70):
        for c in range(4):
            own = values[s, c] = set(draw.sample("xyz", draw.randint(1, 3)))
            lines += [f"if s{s} then c{c} is not {value}" for value in "xyz" if value not in own]
    assert list(Neighbours(knowledge_of(parse_rules("\n".join(lines)))).pairs()) == [
        (f"s{a}", f"s{b}")
        for a, b in combinations(range(70), 2)
        if all(values[a, c] & values[b, c] for c in range(4))
    ]
