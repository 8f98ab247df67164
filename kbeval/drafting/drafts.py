"""Drafts a `.kb` file for a log: which rule base, and which columns fill its roles."""

from dataclasses import replace
from typing import Any

from kbeval.data.opening import open_tables
from kbeval.data.options import Reading
from kbeval.data.origins import bound_origins, with_sheets
from kbeval.drafting.arms import clear_arms, origin_of_arms, possible_arms
from kbeval.drafting.bandits import plan_bandit
from kbeval.drafting.clicks import plan_clickstream
from kbeval.drafting.columns import Profile
from kbeval.drafting.common import ask_for_time_format
from kbeval.drafting.experiments import plan_ctr_revenue, plan_experiment
from kbeval.drafting.launches import plan_unmarked_launch
from kbeval.drafting.lists import find_order, find_split_list
from kbeval.drafting.movement import offer_movement, plan_movement
from kbeval.drafting.plan import Plan
from kbeval.drafting.ranking import plan_ranking
from kbeval.drafting.result import Draft
from kbeval.drafting.shapes.applying import finish_plan, shaped_look, start_plan
from kbeval.drafting.shapes.guessing import guess_shape
from kbeval.drafting.shapes.looking import Looker
from kbeval.drafting.summaries import plan_arms_side_by_side
from kbeval.drafting.teams import plan_interleaving
from kbeval.drafting.writing import write
from kbeval.model.roles import Input, Kind, Role


def draft(data: Any, reading: Reading | None = None) -> Draft:
    """`data` is a path, several, or a frame. Nothing is written."""
    reading = reading or Reading()
    first, origin = _draft(data, reading)
    if origin:
        second, _ = _draft(data, reading, origin)
        if any(guess.columns == (origin,) for guess in second.guesses):
            return second
    return first


def _draft(data: Any, reading: Reading, origin: str | None = None) -> tuple[Draft, str | None]:
    """Also gives the column of files or sheets to draft again with, if those may be the arms."""
    origins = [Input(Role(origin), Kind.LABEL)] if origin else []
    with open_tables(data, with_sheets(reading, bound_origins(origins))) as opened:
        looker = Looker(opened, reading, origins)
        reading.progress("Looking at the columns")
        shape = guess_shape(looker)
        look = shaped_look(looker, shape) if shape else looker.flat(None)
        log, plan = look.log, start_plan(shape, look.columns) if shape else Plan(look.columns)
        position, list_id = _bind_order(plan)
        if list_id and list_id.sample.rows < log.intake.rows_used:
            plan.columns = look.sampled(by=list_id)
        _choose_rule_base(plan, position, origin)
        if shape:
            finish_plan(shape, plan)
        if not reading.time_format:
            ask_for_time_format(plan)
        for column in plan.free:
            if not (list_id and column.name in list_id.names):
                plan.left_out[column.name] = f"`{plan.rule_base}` has no role for it"
        intake = replace(log.intake, notes=tuple(dict.fromkeys(log.intake.notes)))
    result = Draft(
        text=write(plan, intake, reading.where.text if reading.where else None),
        rule_base=plan.rule_base,
        guesses=tuple(plan.guesses.values()),
        left_out=plan.left_out,
        questions=tuple(question.comment for question in plan.questions),
        intake=intake,
    )
    return result, None if position else origin_of_arms(plan, log.origins)


def _choose_rule_base(plan: Plan, position: Profile | None, origin: str | None) -> None:
    if plan_interleaving(plan) or plan_bandit(plan) or plan_arms_side_by_side(plan):
        return
    if position or not (
        plan_experiment(plan, clear_arms(plan.free, origin))
        or plan_ctr_revenue(plan)
        or plan_clickstream(plan)
        or plan_experiment(plan, possible_arms(plan.free))
        or plan_movement(plan)
        or plan_unmarked_launch(plan)
    ):
        plan_ranking(plan)
    elif plan.rule_base == "experiment":
        offer_movement(plan)


def _bind_order(plan: Plan) -> tuple[Profile | None, Profile | None]:
    if "position" not in plan.guesses:
        position, list_id = find_order(plan.free)
        if position:
            list_id = list_id or find_split_list(plan, position)
            plan.bind("position", [position], "The place in the list, lowest on top.")
        if list_id:
            plan.bind("list", [list_id], "One shown list: each position comes once within it.")
    return plan.column("position"), plan.column("list")
