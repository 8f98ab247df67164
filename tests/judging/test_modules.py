"""Modules: held to brute force, and to the same rule bases judged alone."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kbeval
from kbeval.cli.judge import command
from kbeval.model.errors import KbevalError
from kbeval.model.formulas import And, Not, Scenario, Statement, as_word
from kbeval.model.rules import Condition, Given, Rule
from tests.logic.bases import minimal_sets, random_base, worlds

TOP = Path(__file__).parents[2]
SHAPES = TOP.parent / "shared/cases/shapes"
LAUNCH = """include "experiment" as revenue
include "experiment" as latency
column revenue.outcome = spend
column latency.outcome = ms
set latency.better = lower
set latency.margin = 5%
column arm = variant
scenarios ship, hold
if ship then revenue is good and latency is not bad
if hold then revenue is not good or latency is bad
"""
LEVEL = """scenarios up, down
condition high = level(of: x, against: 5, margin: 0)
if up then high is positive
if down then high is not positive
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(text, name="own.kb"):
        Path(name).write_text(text)
        return name

    return written


@pytest.fixture(scope="module")
def log():
    draw, treated = np.random.default_rng(0), np.arange(4000) % 2
    return pd.DataFrame(
        {
            "variant": np.where(treated, "treatment", "control"),
            "spend": draw.normal(10 + 2 * treated, 3),
            "ms": draw.normal(200, 20, treated.size),
            "region": draw.choice(["north", "south"], treated.size),
        }
    )


def text_of(formula):
    match formula:
        case Statement(condition, value):
            return f"{condition} is {as_word(value)}"
        case Scenario(name):
            return name
        case Not(operand):
            return f"not ({text_of(operand)})"
    link = " and " if isinstance(formula, And) else " or "
    return f"({link.join(map(text_of, formula.operands))})"


class Tree:
    """A random rule base with modules in it, written to files and worked out from the bottom."""

    def __init__(self, draw, write, name="top", depth=2):
        bases = (random_base(draw.random(), 3) for _ in range(99))
        base = next(each for each in bases if len(each.scenarios) > 1)
        lines = [f"scenarios {', '.join(base.scenarios)}"]
        lines += [
            f"condition {c.name}: {' | '.join(map(as_word, c.values))}"
            for c in base.conditions.values()
        ]
        lines += [
            f"given {' or '.join(text_of(Statement(g.condition, v)) for v in g.values)}"
            for g in base.givens.values()
        ]
        names = [f"m{depth}{n}" for n in range(draw.randint(1, 2) if depth else 0)]
        self.inner = {m: Tree(draw, write, name + m, draw.randrange(depth)) for m in names}
        conditions, rules = dict(base.conditions), list(base.rules[::2])
        for module, tree in self.inner.items():
            lines.append(f'include "{name}{module}" as {module}')
            conditions[module] = Condition(module, tree.base.scenarios)
            for scenario in draw.sample(base.scenarios, 2):
                said = Statement(module, draw.choice(tree.base.scenarios))
                rules.append(Rule(Scenario(scenario), draw.choice([said, Not(said)])))
        write("\n".join(lines + [f"always {text_of(r.formula)}" for r in rules]), f"{name}.kb")
        self.base = replace(base, conditions=conditions, rules=tuple(rules))
        self.seen = {
            c.name: draw.choice(c.values) for c in base.conditions.values() if draw.random() < 0.3
        }

    def observed(self):
        inner = {f"{m}.{n}": v for m, t in self.inner.items() for n, v in t.observed().items()}
        return self.seen | inner

    def possible(self, observing=True):
        facts = [*self.base.givens.values()]
        facts += [Given(name, (value,)) for name, value in self.seen.items() if observing]
        facts += [Given(name, tree.possible(observing)) for name, tree in self.inner.items()]
        return tuple(s for s in self.base.scenarios if worlds(self.base, s, givens=facts))

    def agrees_with(self, judgement):
        assert judgement.possible == self.possible()
        for name, tree in self.inner.items():
            assert judgement.conditions[name].values == tree.possible()
            tree.agrees_with(judgement.modules[name])


def test_nested_modules_pass_on_exactly_what_they_leave(write):
    statuses = []
    for seed in range(120):
        tree = Tree(random.Random(seed), write)
        # A name without a prefix would also be about the modules, were it not the file's own.
        verdict = kbeval.judge("top.kb", observed=tree.observed())
        tree.agrees_with(verdict)
        assert repr(verdict).lower().startswith(verdict.status)
        statuses.append(verdict.status)
    assert min(map(statuses.count, ("decided", "undecided", "contradicted"))) > 10


def test_solve_takes_each_module_for_a_condition(write):
    for seed in range(40):
        tree = Tree(random.Random(seed), write, depth=1)
        limits = {name: Given(name, t.possible(observing=False)) for name, t in tree.inner.items()}
        expected = minimal_sets(replace(tree.base, givens={**tree.base.givens, **limits}))
        solved = kbeval.solve("top.kb", limit=None).to_dict()["scenarios"]
        assert {s: {frozenset(d.items()) for d in a["sets"]} for s, a in solved.items()} == expected


def test_modules_measure_as_they_would_alone_and_share_one_alpha(write, log):
    verdict = kbeval.judge(write(LAUNCH + "effect revenue"), log, given=["randomised"])
    lifts = [verdict.conditions[f"{name}.lift"] for name in ("revenue", "latency")]
    assert (verdict.scenario, verdict.effect.condition) == ("ship", "revenue.lift")
    assert 0.045 < sum(lift.alpha for lift in lifts) <= 0.05
    columns, alpha = {"outcome": "spend", "arm": "variant"}, lifts[0].alpha
    alone = kbeval.judge("experiment", log, columns, given=["randomised"], alpha=alpha)
    assert lifts[0].interval == pytest.approx(alone.conditions["lift"].interval, rel=0.01)
    told = verdict.to_dict()
    assert told["modules"]["latency"]["scenario"] == "irrelevant"
    assert told["ruled_out"]["hold"]["conditions"] == ["revenue", "latency"]
    assert told["log"]["roles"] == {
        "revenue.outcome": ["spend"], "arm": ["variant"], "latency.outcome": ["ms"],
    }  # fmt: skip


def test_the_log_is_read_once(write, log):
    stages = []
    kbeval.judge(write(LAUNCH), log, progress=stages.append)
    assert sum(stage.startswith("Reading") for stage in stages) == 1


def test_advice_assumes_for_all_modules_at_once(write, log):
    step = kbeval.judge(write(LAUNCH), log).next[0]
    assert step.advice.startswith("Assume `randomised` (")
    assert kbeval.judge("own.kb", log, given=step.to_dict()["given"]).scenario == step.verdict
    partly = kbeval.judge("own.kb", log, given=["revenue.randomised"])
    assert partly.conditions["latency"].values == ("good", "bad", "irrelevant")
    assert partly.next[0].advice.startswith("Assume `latency.randomised` (")


def test_groups_and_the_report_show_each_module(write, log):
    verdict = kbeval.judge(write(LAUNCH), log, given=["randomised"], by="region")
    assert repr(verdict).split("  north")[1].split()[1:4] == ["ship", "good", "irrelevant"]
    kbeval.write_report(verdict, "report.html")
    assert "<summary>revenue is good (+" in Path("report.html").read_text()


def test_each_module_has_its_own_way_with_missing_outcomes(write):
    write(LEVEL, "level.kb")
    lines = 'include "level" as a\ninclude "level" as b\ncolumn x = n\nscenarios s, t\n'
    frame = pd.DataFrame({"n": [7.0, 9.0, None, None] * 50})
    with pytest.raises(KbevalError, match="missing_outcome"):
        kbeval.judge(write(lines + "set a.missing_outcome = zero"), frame)
    found = kbeval.judge("own.kb", frame, settings={"b.missing_outcome": "drop"}).modules
    assert (found["a"].scenario, found["b"].scenario) == ("down", "up")


def of_design(facts):
    """Less what `experiment` gives by itself."""
    return [str(fact) for fact in facts if "few_return" not in str(fact)]


def test_a_prefix_wins_wherever_it_stands(write):
    write(LAUNCH + "set margin = 2%\ngiven randomised\ngiven not latency.randomised")

    def margins(rules):
        return [str(each.settings["margin"].value) for each in rules.modules.values()]

    rules = kbeval.load("own.kb")
    assert margins(rules) == ["2%", "5%"]
    assert of_design(rules.facts) == ["revenue.randomised", "not latency.randomised"]
    assert margins(kbeval.load(rules, settings={"margin": "3%"})) == ["3%", "5%"]
    assert margins(kbeval.load(rules, settings={"latency.margin": "3%"})) == ["2%", "3%"]
    both = kbeval.load(rules, given={"revenue.randomised": False, "randomised": False})
    assert of_design(both.facts) == ["not revenue.randomised", "not latency.randomised"]
    assert kbeval.load(rules, given="latency.randomised").givens["latency.randomised"].values[0]


def test_ones_own_outcome_is_not_bound_to_the_modules_of_a_module(write, log):
    write(LAUNCH + "given not latency.randomised", "inner.kb")
    write('include "experiment"\ninclude "inner" as m\ncolumn arm = variant\ngiven randomised')
    verdict = kbeval.judge("own.kb", log.assign(x=log.ms * 2), {"outcome": "x"})
    assert verdict.to_dict()["log"]["roles"] == {
        "outcome": ["x"], "arm": ["variant"], "m.revenue.outcome": ["spend"],
        "m.latency.outcome": ["ms"],
    }  # fmt: skip
    assert "not m.latency.randomised" in map(str, verdict.rules.facts)


@pytest.mark.parametrize(
    "option",
    [
        {"columns": {"outcome": "spend"}},
        {"columns": {"m.outcome": "spend"}},
        {"settings": {"margin": "3%"}},
        {"given": "randomised"},
    ],
)
def test_an_option_that_prefixes_leave_nothing_to_change_is_refused(write, option):
    lines = "set revenue.margin = 2%\ngiven not revenue.randomised, not latency.randomised"
    write(LAUNCH + lines, "inner.kb")
    with pytest.raises(KbevalError, match=r"(?s)outranked.*`m\.revenue\."):
        kbeval.load(write('include "inner" as m\nscenarios s, t'), **option)


def test_the_command_line_takes_prefixes(write, log):
    log.to_csv("log.csv", index=False)
    options = "-c revenue.outcome=ms,latency.outcome=spend --set latency.margin=50%"
    options += " --given revenue.randomised --given latency.randomised --format json"
    done = CliRunner().invoke(command, [write(LAUNCH), "log.csv", *options.split()])
    told = json.loads(done.output)
    assert told["log"]["roles"]["latency.outcome"] == ["spend"]
    assert told["modules"]["latency"]["scenario"] == "irrelevant"


def test_a_condition_of_ones_own_is_not_assumed_of_a_module(write):
    rules = kbeval.load(write(LAUNCH + "condition randomised\ngiven randomised"))
    assert of_design(rules.givens) == ["randomised"]
    rules = kbeval.load(write('include "experiment"\ninclude "experiment" as a\ngiven randomised'))
    assert of_design(rules.givens) == ["randomised", "a.randomised"]


def test_a_module_may_have_causes(write):
    write("causes leak, frost\ncondition wet, cold\nif wet then leak\nif frost then cold", "why.kb")
    write('include "why" as why\nscenarios call, wait\nif wait then not why.leak and not why.frost')
    verdict = kbeval.judge("own.kb", observed=["wet"])
    assert verdict.modules["why"].causes == {"leak": "present", "frost": "unknown"}
    assert (verdict.scenario, verdict.ruled_out["wait"].findings) == ("call", ("why.leak",))
    assert kbeval.judge("own.kb", observed=["why.frost=present"]).scenario == "call"


@pytest.mark.parametrize(
    ("line", "code", "hint"),
    [
        ("column revenue.outcom = x", "unknown-role", "`revenue.outcome`"),
        ("column revenu.outcome = x", "unknown-role", "`revenue.outcome`"),
        ("set latency.beter = lower", "unknown-setting", "`latency.better`"),
        ("set revenue.better = down", "unknown-value", "higher"),
        ("if ship then revenue is god", "unknown-value", "`good`"),
        ("if ship then revenue.good", "unknown-name", "`revenue is good`"),
        ("if ship then lift is none", "unknown-name", "`revenue.lift`"),
        ('include "ranking" as revenue', "duplicate", "Rename"),
        ("condition revenue.lift", "duplicate", "Rename"),
        ('include "own" as again', "include-cycle", "itself"),
        ('include "empty" as nothing', "no-scenarios", "scenarios"),
        ('include "experiment" as third', "missing-column", "column third.outcome ="),
        ('include "northern" as north', "conflict", "Settle it"),
    ],
)
def test_an_error_points_to_the_users_own_line(write, log, line, code, hint):
    write("", "empty.kb")
    write(LEVEL + 'rows where region = "north"', "northern.kb")
    with pytest.raises(KbevalError) as raised:
        kbeval.judge(write(LAUNCH + line), log)
    (problem,) = raised.value.problems
    assert (problem.code, problem.span.file, problem.span.source) == (code, "own.kb", line)
    assert hint in problem.hint


def test_a_testers_error_names_its_module(write, log):
    with pytest.raises(KbevalError) as raised:
        kbeval.judge(write(LAUNCH + "set latency.control = old"), log)
    (problem,) = raised.value.problems
    assert problem.message.startswith("in `latency`, ")
    assert problem.span.source == 'include "experiment" as latency'


def test_each_arm_has_its_own_modules_and_causes(write, log):
    slow = log[log.variant == "treatment"].assign(variant="slow", ms=lambda rows: rows.ms + 50)
    three = pd.concat([log, slow])
    verdict = kbeval.judge(write(LAUNCH), three, given=["randomised"])
    assert {g.arm: g.scenario for g in verdict.groups} == {"slow": "hold", "treatment": "ship"}
    rules = "causes lag, luck\nif lag then latency is bad\nif latency is bad then lag"
    write(LAUNCH.partition("scenarios")[0] + rules)
    verdict = kbeval.judge("own.kb", three, given=["randomised"])
    assert repr(verdict).startswith("The arms differ.")
    assert verdict.failures(fail_on="lag") == ["Failed: `slow` shows lag present."]


def test_a_module_that_is_set_to_one_arm_says_nothing_of_the_others(write, log):
    slow = log[log.variant == "treatment"].assign(variant="slow", ms=lambda rows: rows.ms + 50)
    three = pd.concat([log, slow])
    write(LAUNCH + "given randomised\nset latency.treatment = treatment")
    verdict = kbeval.judge("own.kb", three)
    assert {g.arm: g.scenario for g in verdict.groups} == {"slow": None, "treatment": "ship"}
    assert verdict.scenario is None
    # With one arm each, it is the rules that compare them.
    pair = kbeval.judge("own.kb", three, settings={"revenue.treatment": "slow"})
    assert (pair.scenario, pair.groups) == ("ship", ())


def test_without_a_log_it_asks_for_a_modules_verdict(write):
    with pytest.raises(KbevalError, match="own measures latency on one"):
        kbeval.judge(write(LAUNCH), observed="revenue=good")


def test_totals_match_on_the_modules_own_roles(write):
    write(LEVEL + "column x = count(from: sales, on: key)\ncolumn key = shop", "busy.kb")
    shops = pd.DataFrame({"shop": range(60), "town": range(60, 120)})
    tables = {"sales": pd.DataFrame({"shop": np.repeat(range(60), np.arange(60) % 3 + 7)})}
    lines = 'include "busy" as a\ninclude "busy" as b\nscenarios s, t\n'
    assert kbeval.judge(write(lines), shops, tables=tables).conditions["b.high"].estimate == 3
    with pytest.raises(KbevalError, match="which the modules bind to different columns"):
        kbeval.judge(write(lines + "column b.key = town"), shops, tables=tables)


def test_modules_that_double_at_each_level_are_refused_at_once(write):
    write("scenarios a, b", "level0.kb")
    for n in range(30):
        lines = f'scenarios a, b\ninclude "level{n}" as left\ninclude "level{n}" as right'
        write(lines, f"level{n + 1}.kb")
    with pytest.raises(KbevalError, match="100 modules"):
        kbeval.load("level30.kb")


def test_check_reports_a_modules_faults_and_not_its_notes(write):
    assert kbeval.check(write(LAUNCH)).findings == ()
    write("scenarios a, b\ncondition c, unused\nif a then c", "vague.kb")
    lines = 'include "vague" as v\nscenarios s, t\nif s then v is a\nif t then v is b'
    (fault,) = kbeval.check(write(lines)).findings
    assert (fault.code, fault.span.line) == ("inadequate", 1)
    assert fault.message.startswith("in `v`, nothing distinguishes `a`")


@pytest.mark.skipif(not SHAPES.exists(), reason="needs the shared cases")
def test_the_example_holds_a_change_that_brings_unsubscribes():
    tables = {"orders": SHAPES / "orders.csv.gz"}
    rules = TOP / "examples/guardrails/ship.kb"
    verdict = kbeval.judge(rules, SHAPES / "assignments.csv.gz", tables=tables)
    assert (verdict.scenario, verdict.modules["orders"].scenario) == ("hold", "good")
    assert verdict.conditions["guardrails.unsubscribes"].values == ("bad",)
    assert verdict.effect.relative == pytest.approx(0.18, abs=0.01)


def test_a_case_that_says_not_bad_is_not_told_to_say_bad(write):
    cases = pd.DataFrame({"scenario": ["ship"], "latency": ["not bad"]})
    with pytest.raises(KbevalError, match="has no value `not bad`") as raised:
        kbeval.check(write(LAUNCH), cases=cases)
    assert "did you mean" not in str(raised.value)
