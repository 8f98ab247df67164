"""The catalogue of mistakes: each one's message, its hint, and snippets that make it.

The tests run every snippet after `PREAMBLE`. Those in `SYNTAX` also pick the message: a statement
that fails on the same token at the same place in the grammar has made the same mistake.
"""

from typing import NamedTuple

from kbeval.model.errors import KbevalError, Problem
from kbeval.model.spans import Span
from kbeval.rules import limits


class Mistake(NamedTuple):
    message: str
    hint: str
    examples: tuple[str, ...] = ()  # none where it takes other files, or megabytes, to make
    anywhere: bool = False  # the token alone tells the mistake


MOST_LISTED = 20  # names in a hint: as many as fit in a few lines
PREAMBLE = "scenarios good, bad\ncondition A, B\ncondition ctr: higher | same | lower\n"

FORMS = {
    "scenarios": "scenarios good, bad, irrelevant",
    "condition": 'condition ctr: higher | same | lower cost 2 "Did clicks rise?"',
    "if": "if good then A and (B or ctr is higher)",
    "always": "always not A or B",
    "given": "given ctr is not lower",
    "include": 'include "ranking"',
    "column": "column product = price, prop_*, `Promo Flag`",
    "rows": 'rows where event = "search"',
    "unnest": 'unnest hits, prices by "|"',
    "role": 'role list optional "the id of one shown list"',
    "set": 'set margin = 1% "the smallest effect that matters"',
    "caveat": 'caveat "This assumes that prices did not change."',
}

SYNTAX = {
    "unclosed-quote": Mistake(
        "this quote is never closed",
        "Close it on the same line.",
        ('caveat "No position bias',),
        anywhere=True,
    ),
    "symbol-for-word": Mistake(
        "`{found}` is not part of the language",
        "Write `and`, `or`, `not` and `if ... then` as words.",
        tuple(f"always A {symbol} B" for symbol in ("&&", "&", "||", "!", "~", "->", "=>")),
        anywhere=True,
    ),
    "bar-for-or": Mistake(
        "`|` only separates the values in a `condition` line",
        "Write `or`, as in `ctr is higher or ctr is same`.",
        ("if good then A | B", "if good | bad then A", "if good then ctr is higher | same"),
    ),
    "not-a-comment": Mistake(
        "`//` does not start a comment", "Start it with `#`.", ("// why",), anywhere=True
    ),
    "semicolon": Mistake(
        "`;` does not end a statement",
        "Put one statement on each line.",
        ("given A; given B",),
        anywhere=True,
    ),
    "unclear-date": Mistake(
        "`{found}` could be a sum, or more than one date",
        "Write a date as 2024-03-01, and arithmetic with spaces.",
        ("column time = (day >= 01/03/2024)",),
        anywhere=True,
    ),
    "digit-first": Mistake(
        "`{found}` is neither a number nor a name",
        "Put a name that starts with a digit in backticks. Numbers have no units but `%`.",
        ("condition 7day",),
        anywhere=True,
    ),
    "missing-then": Mistake(
        "this rule has no `then`",
        "Write `if good then A`. To go on to the next line, open a bracket on this one.",
        ("if good", "if good A", "if good: A", "if good, A", "if ctr is higher", "if (good)"),
    ),
    "unfinished": Mistake(
        "the statement stops short",
        "To go on to the next line, open a bracket on this one.",
        ("if good then A and", "condition size: big |"),
    ),
    "equals-for-is": Mistake(
        "a rule cannot use `{found}`",
        "Write `ctr is higher` or `ctr is not higher`. Only testers compare data.",
        tuple(
            form.format(test)
            for form in ("if good then {}", "if {} then A", "always ({})", "given {}")
            for test in ("ctr = higher", "ctr != higher")
        ),
    ),
    "is-for-equals": Mistake(
        "in an expression, `is` goes only with `missing`",
        'Write `device = "mobile"`, or `price is missing`.',
        tuple(
            f"column user = (device {test})"
            for test in ('is "mobile"', "is null", "is not null", 'is not "mobile"', "is 1")
        ),
    ),
    "comma-for-and": Mistake(
        "a comma does not join the parts of a rule",
        "Write `and` or `or`.",
        ("if good then A, B", "if good then ctr is higher, B"),
    ),
    "comma-in-condition": Mistake(
        "a comma only separates the names at the start of a `condition` line",
        "Separate values with `|`, and give each other condition its own line.",
        tuple(
            f"condition C{rest}, D"
            for rest in (": up", " cost 1", ' "why"', ' "why" cost 1', " = level()")
        ),
    ),
    "unquoted-include": Mistake(
        "what is included goes in quotes", 'Write `include "ranking"`.', ("include ranking",)
    ),
    "bare-expression": Mistake(
        "a column's name cannot go on with `{found}`",
        'Put an expression in brackets, `(label = "booked")`, and a name with spaces or signs '
        "in backticks.",
        tuple(
            form.format(source)
            for form in ("column user = {}", "column user = [{}]")
            for source in ('a = "b"', "a > 0", "a * b", "a / b", "a + b", "a-b", "a b")
        ),
    ),
    "unquoted-text": Mistake(
        "a value is one number or one word",
        'Put other text in quotes, as in "No E-Mail", and write numbers like 1234.5.',
        tuple(f"set control = {value}" for value in ("No Mail", "e-mail", "0,5", "1 %", "arm 2")),
    ),
    "unnamed-argument": Mistake(
        "a tester's argument is a name, a colon and a value",
        "Write `of: outcome`, and several values as `on: [price, stars]`.",
        tuple(f"condition C = level({given})" for given in ("x", "of = x", "x, y")),
    ),
}

OTHERS = {
    "syntax": Mistake("found {found} where {expected} should be", "{hint}", ("scenarios a b",)),
    "unknown-statement": Mistake(
        "no statement starts with `{found}`", "{hint}", ("conditon C", "and B")
    ),
    "reserved-word": Mistake(
        "`{found}` is a reserved word",
        "Put it in backticks to use it as a name.",
        ("condition or",),
    ),
    "stray-character": Mistake(
        "{name} cannot stand here",
        "Delete it, or put the name that holds it in backticks.",
        ("condition C\u200b",),
    ),
    "unclosed-bracket": Mistake(
        "this `{found}` is never closed", "Close it before the next statement.", ("always (A or B",)
    ),
    "huge-number": Mistake("this number is too large", "The limit is 1e308.", ("set x = 1e999",)),
    "no-scenarios": Mistake(
        "{file} declares no scenarios",
        'Start it with `include "ranking"` or with `scenarios good, bad, irrelevant`.',
    ),
    "one-scenario": Mistake(
        "one scenario leaves nothing to decide", "Name its rivals too: `scenarios good, bad`."
    ),
    "other-scenarios": Mistake(
        "other scenarios are declared at {first}",
        "A rule base has one list of scenarios: {names}.",
    ),
    "causes-and-scenarios": Mistake(
        "scenarios are declared at {first}, and `causes` stands in their place",
        "Keep `scenarios` if exactly one holds, and `causes` if any number may.",
        ("causes leak, frost",),
    ),
    "duplicate": Mistake(
        "`{name}` is already {what} at {first}",
        "Rename or remove one of them.",
        ("condition A", "condition good", "condition size: big | big", "set x = 1\nset x = 2"),
    ),
    "conflict": Mistake(
        "`{name}` is set otherwise at {first}, and neither file includes the other",
        "Settle it with a line in the file that includes both.",
    ),
    "unknown-name": Mistake(
        "`{name}` is not a scenario or a condition", "{hint}", ("if good then C", "given a")
    ),
    "unknown-value": Mistake(
        "`{name}` has no value `{value}`",
        "{hint}",
        ("if good then ctr is hihger", "always A is high", "set missing_outcome = none"),
    ),
    "needs-value": Mistake(
        "`{name}` is not true or false",
        "Write `{name} is {first}`. Its values are {values}.",
        ("if good then ctr",),
    ),
    "scenario-value": Mistake(
        "`{name}` is a scenario, and has no values",
        "Write `{name}` or `not {name}`.",
        ("if good is higher then A",),
    ),
    "bad-values": Mistake(
        "a condition needs two or more values, each a name or a whole number",
        "Write `condition ctr: higher | same | lower`.",
        ("condition size: big", "condition size: 1.5 | 2"),
    ),
    "bad-cost": Mistake(
        "a cost is a number, zero or more", "Write `cost 40`.", ("condition C cost -1",)
    ),
    "bad-effect": Mistake(
        "no tester measures `{name}`, so it has no number",
        "`effect` lists conditions such as `condition lift = difference(...)`.",
        ("effect A", "effect good"),
    ),
    "bad-given": Mistake(
        "`given` says which values one condition has",
        "For a scenario, or a choice between conditions, write an `always` rule. "
        "A cause may also be --observed.",
        ("given A or B", "given good"),
    ),
    "bad-observed": Mistake(
        "`{name}` is a scenario, which the rules are to find",
        "Name a condition that was looked up.",
    ),
    "impossible-given": Mistake(
        "this leaves `{name}` no value",
        "Remove one of the statements about it.",
        ("given A\ngiven not A",),
    ),
    "unknown-tester": Mistake(
        "there is no tester `{name}`", "{hint}", ("condition C = levle(of: x, against: 1)",)
    ),
    "unknown-argument": Mistake(
        "`{tester}` takes no argument `{name}`",
        "{hint}",
        ("condition C = level(of: x, against: 1, marign: 1)",),
    ),
    "missing-argument": Mistake(
        "`{tester}` needs the argument `{name}`",
        "Add `{name}:` with {what}.",
        ("condition C = level(against: 1)",),
    ),
    "wrong-kind": Mistake(
        "`{name}` of `{tester}` takes {what}, not {found}",
        "{hint}",
        (
            "condition C = level(of: 3, against: 1)",
            "condition C = level(of: [x, y], against: 1)",
            'condition C = level(of: x, against: "high")',
        ),
    ),
    "unknown-function": Mistake(
        "there is no function `{name}`", "{hint}", ("column user = mean(price, on: list)",)
    ),
    "bad-operand": Mistake(
        "{name} takes {what}",
        "",
        ("column user = index(1)", 'column user = any(on: "list")', 'unnest hits by ""'),
    ),
    "bad-window": Mistake(
        "this is not a length of time",
        "Write a number and seconds, minutes, hours, days or weeks, up to 100 years.",
        tuple(f"column user = any(on: list, within: {time})" for time in ("30", "2 months")),
    ),
    "unknown-role": Mistake(
        "nothing declares or uses a role `{name}`",
        "{hint}",
        ("condition C = level(of: clicks, against: 1)\ncolumn click = n",),
    ),
    "unknown-setting": Mistake(
        "{message}",
        "{hint}",
        (
            "condition C = level(of: x, against: goal)",
            "condition C = level(of: x, against: 1)\nset goal = 2",
        ),
    ),
    "outranked": Mistake(
        "`{name}` would change nothing, since a line with a longer prefix wins",
        "Name the module, as for {names}.",
    ),
    "bad-option": Mistake("cannot read `{found}`", "Write {form}."),
    "missing-rules": Mistake(
        "there is no file or shipped rule base `{name}`", "{hint}", ('include "rnaking"',)
    ),
    "unreadable-rules": Mistake("cannot read {file}: {cause}", "{hint}"),
    "bad-module": Mistake(
        "a module's name cannot have a dot",
        "The dot is for what is inside it, as in `revenue.outcome`.",
        ('include "yang2005" as a.b',),
    ),
    "include-cycle": Mistake("{files}", "A file cannot include itself. Remove one `include`."),
    "too-large": Mistake(
        "{file} makes the rule base too large",
        f"The limits are {limits.MOST_BYTES >> 20} MB, {limits.MOST_FILES:,} files, "
        f"{limits.MOST_MODULES} modules, and includes {limits.DEEPEST_INCLUDE} deep.",
    ),
    "too-deep": Mistake(
        f"brackets or operators are nested more than {limits.DEEPEST} deep",
        "Split it into simpler parts.",
        ("always " + "(" * (limits.DEEPEST + 1), "always " + "not " * (limits.DEEPEST + 1) + "A"),
    ),
    "too-many-terms": Mistake(
        f"this expression has more than {limits.MOST_TERMS:,} names and constants",
        "Put the values in a file, and use --join.",
    ),
    "too-long": Mistake(
        f"this is longer than {limits.LONGEST_WORD:,} characters",
        "Shorten it.",
        ("condition " + "C" * (limits.LONGEST_WORD + 1),),
    ),
    "too-many-errors": Mistake(
        f"stopped after {limits.MOST_PROBLEMS} errors", "Mend these, and run it again."
    ),
}

MISTAKES = SYNTAX | OTHERS


def refusal(code: str, span: Span | None = None, /, **fields: object) -> KbevalError:
    mistake = MISTAKES[code]
    message, hint = mistake.message.format(**fields), mistake.hint.format(**fields)
    return KbevalError(Problem(code, message, span, hint))
