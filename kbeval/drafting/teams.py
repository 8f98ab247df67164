"""The draft for a log of interleaved lists."""

from kbeval.drafting.columns import Profile, named, varies_within
from kbeval.drafting.common import bind_time, users
from kbeval.drafting.outcomes import MOST_LABELS, choose_gain
from kbeval.drafting.plan import Plan, Remark
from kbeval.model import vocabulary as words
from kbeval.model.quoting import quote, spell


def plan_interleaving(plan: Plan) -> bool:
    """If a column named for a team or a ranker varies within lists. `position` may be bound."""
    labels = [c for c in plan.free if c.can_label]
    lists = [plan.column("list")] if "list" in plan.guesses else named(labels, words.LIST)
    few = [c for c in named(labels, words.TEAM) if c.distinct <= MOST_LABELS]
    pairs = ((t, c) for t in few for c in lists if c and c.recurs and varies_within(t, c))
    team, list_id = next(pairs, (None, None))
    if not team or not list_id:
        return False
    if not _look_like_rankers(team):
        question = f"If {spell(team.name)} says which ranker of a team draft picked the row"
        plan.remarks.append(Remark(f'{question}, include "interleaving" and bind it as `team`.'))
        return False
    plan.rule_base, plan.purpose = "interleaving", "Which ranker's picks do users prefer?"
    plan.bind("list", [list_id], "One shown list: it holds rows of several teams.")
    plan.bind("team", [team], "The ranker that picked the row. It is taken to be a team draft.")
    choose_gain(plan)
    plan.bind("user", users(plan.free), "Who saw it. Intervals allow for repeat visitors.")
    bind_time(plan)
    _set_control(plan, team)
    return True


def _live(team: Profile) -> list[str]:
    return [level for level in team.levels if words.LIVE_TEAM.fit(words.words_of(level))]


def _look_like_rankers(team: Profile) -> bool:
    """A shop's `team` may be the football club on a shirt."""
    is_plain = all(len(level) == 1 or level.casefold() == "both" for level in team.levels)
    says_so = any(word.startswith(("interleav", "ranker", "draft")) for word in team.words)
    return says_so or bool(_live(team)) or (is_plain and team.distinct <= 3)


def _set_control(plan: Plan, team: Profile) -> None:
    if len(live := _live(team)) == 1:
        plan.remarks.append(Remark("The live ranker's team.", f"set control = {quote(live[0])}"))
    else:
        question = f"Which of {', '.join(map(quote, team.levels))} is the live ranker's team?"
        plan.questions.append(Remark(question, "# set control = "))
