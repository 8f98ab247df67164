"""`like: NAME` in a call stands for the arguments of an earlier condition's call."""

from collections.abc import Mapping, Sequence

from kbeval.model.errors import KbevalError, error, suggest
from kbeval.model.specs import TesterSpec
from kbeval.rules.files import File
from kbeval.rules.mistakes import MOST_LISTED
from kbeval.rules.problems import Problems
from kbeval.rules.syntax import ConditionLine, Invocation, Passed, Token

_LIKE = "like"


def spell_out(files: Sequence[File], testers: Mapping[str, TesterSpec], problems: Problems) -> None:
    """Rewrites the files' calls, so that no later step meets a `like`."""
    own: dict[File, dict[str, Invocation]] = {}
    for file in files:
        seen = (calls for other, calls in own.items() if other in file.includes)
        earlier = {name: call for calls in seen for name, call in calls.items()}
        statements, own[file] = file.statements.get(ConditionLine, []), {}
        for place, (line, statement) in enumerate(statements):
            if not isinstance(call := statement.domain, Invocation):
                continue
            # A tester's own argument of that name wins.
            if (tester := testers.get(call.tester.value)) and _LIKE not in tester.parameters:
                try:
                    call = _spelt_out(call, tester, earlier)
                    statements[place] = line, statement._replace(domain=call)
                except KbevalError as fault:
                    problems.add(fault)
                    problems.raise_any()  # or each argument that it lacks would be reported too
            for name in statement.names:
                earlier[name.value] = own[file][name.value] = call


def _spelt_out(
    call: Invocation, tester: TesterSpec, earlier: Mapping[str, Invocation]
) -> Invocation:
    kept = [each for each in call.arguments if each.name.value != _LIKE]
    for like in (each for each in call.arguments if each.name.value == _LIKE):
        wanted = {*tester.parameters, "where"} - {each.name.value for each in kept}
        kept += [each for each in _model(like, earlier).arguments if each.name.value in wanted]
    return call._replace(arguments=kept)


def _model(like: Passed, earlier: Mapping[str, Invocation]) -> Invocation:
    token = like.items[0].content if len(like.items) == 1 else None
    name, span = (token.value, token.span) if isinstance(token, Token) else ("", like.name.span)
    if name not in earlier:
        hint = suggest(name, earlier, "It can be like", most=MOST_LISTED)
        message = "`like` takes one condition that a tester measures, from an earlier line"
        raise error("unknown-name", message, span, hint)
    return earlier[name]
