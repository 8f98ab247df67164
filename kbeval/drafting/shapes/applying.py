"""Starts a plan from a log as its guessed shape makes it."""

from kbeval.data.events.fates import REFUSALS
from kbeval.drafting.columns import Profile
from kbeval.drafting.common import times
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Plan, Remark
from kbeval.drafting.result import Guess
from kbeval.drafting.shapes.looking import Look, Looker
from kbeval.drafting.shapes.shape import Shape
from kbeval.model.errors import KbevalError
from kbeval.model.expressions import Column, columns_in
from kbeval.model.roles import Role
from kbeval.rules.arguments import parse_filter, parse_sources


def shaped_look(looker: Looker, shape: Shape) -> Look:
    """With the outcome as one more column, if it is a total."""
    outcome = shape.guesses.get("outcome")
    roles = [_role(g) for g in shape.guesses.values() if g.expression or g is not outcome]
    try:
        look = looker.read(shape.cut, roles)
    except KbevalError as error:
        problem = error.problems[0]
        if not outcome or not outcome.expression or problem.code not in REFUSALS:
            raise
        question = f"Which total is the outcome? With this one, {problem.message}. {problem.hint}"
        shape.questions.append(Remark(question, f"# column outcome = {outcome.expression}"))
        del shape.guesses["outcome"]
        shape.doubt = "which total?", "Is this the outcome? If so, bind it."
        return shaped_look(looker, shape)
    look.called |= shape.called
    if outcome:
        look.called[outcome.columns[0]] = shape.outcome_words
    return look


def start_plan(shape: Shape, columns: list[Profile]) -> Plan:
    """The outcome is left as the only one to choose, so that it is described like any other."""
    plan = Plan(
        columns, lines=shape.lines(), remarks=[*shape.remarks], questions=[*shape.questions]
    )
    plan.guesses = {role: guess for role, guess in shape.guesses.items() if role != "outcome"}
    plan.is_credited = any(guess.expression for guess in shape.guesses.values())
    bound = {name for guess in shape.guesses.values() for name in guess.columns}
    present = {column.name for column in columns}
    spent = {name: why for name, why in shape.spent.items() if name in present}
    if "time" in shape.guesses:
        spent |= {column.name: "a time" for column in times(columns)}
    if shape.cut.rows:
        choosing = (column.name for column in columns_in(parse_filter(shape.cut.rows).expression))
        spent |= dict.fromkeys(choosing, "it chooses the rows")
    if "outcome" in shape.guesses:
        others = (column.name for column in columns if as_outcome(column))
        spent = (
            dict.fromkeys(others, "another outcome; to judge by one, bind it as `outcome`") | spent
        )
    plan.left_out = {name: why for name, why in spent.items() if name not in bound}
    return plan


def finish_plan(shape: Shape, plan: Plan) -> None:
    if guess := shape.guesses.get("outcome"):
        plan.guesses["outcome"] = guess
    if shape.doubt and "outcome" in plan.guesses:
        plan.hold("outcome", *shape.doubt)


def _role(guess: Guess) -> Role:
    if guess.expression:
        return Role(guess.role, parse_sources(guess.role, guess.expression))
    return Role(guess.role, tuple(map(Column, guess.columns)))
