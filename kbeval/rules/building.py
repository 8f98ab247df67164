"""What each rule of the grammar builds. Lark calls these as it parses, so nothing recurses."""

from typing import Any, NamedTuple, cast

from kbeval.model.expressions import Column, Constant, Expression, Operation, Operator
from kbeval.model.formulas import And, Not, Or
from kbeval.model.roles import Derived
from kbeval.model.shaping import Unnest
from kbeval.rules import functions, syntax
from kbeval.rules.functions import Operand
from kbeval.rules.limits import DEEPEST, MOST_TERMS
from kbeval.rules.lines import Line
from kbeval.rules.mistakes import refusal
from kbeval.rules.syntax import Claim, Compound, HasValue, Item, Token
from kbeval.rules.values import amount

Parts = list[Any]  # a rule's named terminals and the results of its rules, in order


class Term(NamedTuple):
    """An expression, with where it is written and how large it is."""

    expression: Expression
    line: Line
    start: int
    end: int
    depth: int = 0
    size: int = 1

    def item(self) -> Item:
        derived = Derived(self.expression, self.line.text[self.start : self.end])
        return Item(derived, self.line.span(self.start, self.end))


def _operation(operator: str, operands: list[Term], start: int, end: int) -> Term:
    line = operands[0].line
    span = line.span(start, end)
    depth = 1 + max(operand.depth for operand in operands)
    size = sum(operand.size for operand in operands)
    if depth > DEEPEST:
        raise refusal("too-deep", span)
    if size > MOST_TERMS:
        raise refusal("too-many-terms", span)
    inner = tuple(operand.expression for operand in operands)
    return Term(Operation(cast(Operator, operator), inner, span), line, start, end, depth, size)


def _joined(operator: str, operands: list[Term]) -> Term:
    return _operation(operator, operands, operands[0].start, operands[-1].end)


def _item(part: Token | Item) -> Item:
    return Item(part, part.span) if isinstance(part, Token) else part


def _text(token: Token | None) -> str:
    return token.value if token else ""


class Builder:
    def include(self, parts: Parts) -> syntax.IncludeLine:
        return syntax.IncludeLine(*parts)

    def caveat(self, parts: Parts) -> syntax.CaveatLine:
        return syntax.CaveatLine(" ".join(part.value.strip() for part in parts))

    def scenarios(self, parts: Parts) -> syntax.ScenariosLine:
        return syntax.ScenariosLine(parts)

    def causes(self, parts: Parts) -> syntax.CausesLine:
        return syntax.CausesLine(parts)

    def scenario(self, parts: Parts) -> tuple[Token, str]:
        return parts[0], _text(parts[1])

    def condition(self, parts: Parts) -> syntax.ConditionLine:
        names, domain, (description, cost) = parts
        return syntax.ConditionLine(names, domain, _text(description), cost)

    def names(self, parts: Parts) -> Parts:
        return parts

    domain = notes = names

    def swapped_notes(self, parts: Parts) -> Parts:
        return parts[::-1]

    def call(self, parts: Parts) -> syntax.Invocation:
        return syntax.Invocation(parts[0], parts[1:])

    def argument(self, parts: Parts) -> syntax.Passed:
        name, value = parts
        return syntax.Passed(name, value if isinstance(value, list) else [_item(value)])

    def rule(self, parts: Parts) -> syntax.RuleLine:
        return syntax.RuleLine(*parts)

    def always(self, parts: Parts) -> syntax.RuleLine:
        return syntax.RuleLine(None, *parts)

    def given(self, parts: Parts) -> syntax.GivenLine:
        return syntax.GivenLine(parts)

    def column(self, parts: Parts) -> syntax.ColumnLine:
        return syntax.ColumnLine(*parts)

    def role(self, parts: Parts) -> syntax.RoleLine:
        return syntax.RoleLine(parts[0], parts[1] is not None, _text(parts[2]))

    def setting(self, parts: Parts) -> syntax.SetLine:
        return syntax.SetLine(parts[0], parts[1], _text(parts[2]))

    def effect(self, parts: Parts) -> syntax.EffectLine:
        return syntax.EffectLine(*parts)

    def rows(self, parts: Parts) -> syntax.RowsLine:
        return syntax.RowsLine(parts[1].content)

    def unnest(self, parts: Parts) -> syntax.UnnestLine:
        names, *marks = parts
        for mark in marks:
            if mark and not mark.value:
                raise refusal("bad-operand", mark.span, name="`by`", what="at least one character")
        lists = tuple(dict.fromkeys(Column(name.value, name.span) for name in names))
        return syntax.UnnestLine(Unnest(lists, *(mark.value for mark in marks if mark)))

    def sources(self, parts: Parts) -> list[Item]:
        return [_item(part) for part in parts]

    def derived(self, parts: Parts) -> Item:
        return self.bracketed(parts).item()

    def computed(self, parts: list[Term]) -> Item:
        (term,) = parts
        if not isinstance(term.expression, Column):
            return term.item()
        index = Token("NAME", term.expression.name, term.line, term.start, term.end)
        return Item(index, index.span)

    def filter(self, parts: list[Term]) -> Item:
        return parts[0].item()

    def signed(self, parts: list[Token]) -> Token:
        sign, number = parts
        return number._replace(value=sign.value + number.value, start=sign.start)

    def formula(self, parts: list[Claim]) -> Claim:
        return Compound(Or, parts)

    def conjunction(self, parts: list[Claim]) -> Claim:
        return Compound(And, parts)

    def negation(self, parts: list[Claim]) -> Claim:
        return Compound(Not, parts)

    def has_value(self, parts: list[Token]) -> Claim:
        return HasValue(*parts)

    def lacks_value(self, parts: list[Token]) -> Claim:
        return Compound(Not, [HasValue(*parts)])

    def expression(self, parts: list[Term]) -> Term:
        return _joined("or", parts)

    def tests(self, parts: list[Term]) -> Term:
        return _joined("and", parts)

    def equality(self, parts: list[Term]) -> Term:
        return _joined("=", parts)

    def binary(self, parts: Parts) -> Term:
        left, operator, right = parts
        return _joined(operator.value, [left, right])

    def unary(self, parts: Parts) -> Term:
        operator, operand = parts
        name = "not" if operator.type == "NOT" else "negate"
        term = _operation(name, [operand], operator.start, operand.end)
        match name, operand.expression:
            case "negate", Constant(int() | float() as number) if not isinstance(number, bool):
                return term._replace(expression=Constant(-number, term.expression.span))
        return term

    def missing(self, parts: Parts) -> Term:
        operand, negated, last = parts
        term = _operation("missing", [operand], operand.start, last.end)
        return _joined("not", [term]) if negated else term

    def among(self, parts: Parts) -> Term:
        operand, negated, *options, last = parts
        equalities = [_joined("=", [operand, option]) for option in options]
        term = _joined("or", equalities) if len(options) > 1 else equalities[0]
        return (_joined("not", [term]) if negated else term)._replace(end=last.end)

    def bracketed(self, parts: Parts) -> Term:
        inner: Term = parts[1]
        return inner._replace(start=parts[0].start, end=parts[2].end)

    def called(self, parts: list[Term]) -> Term:
        return parts[0]

    def function(self, parts: Parts) -> Term:
        name, _, *operands, last = parts
        line, start, end = name.line, name.start, last.end
        called = functions.function(name, operands, line.text[start:end], line.span(start, end))
        return Term(called, line, start, end)

    def operand(self, parts: Parts) -> Operand:
        name, *terms = parts
        span = terms[0].line.span(terms[0].start, terms[-1].end)
        return Operand(name, [term.expression for term in terms], span)

    def unnamed(self, parts: list[Term]) -> Operand:
        return self.operand([None, *parts])

    def duration(self, parts: list[Token]) -> Operand:
        return functions.duration(*parts)

    def term(self, parts: list[Token]) -> Term:
        (token,) = parts
        return Term(_leaf(token), token.line, token.start, token.end)


def _leaf(token: Token) -> Expression:
    match token.type:
        case "NAME":
            return Column(token.value, token.span)
        case "STRING":
            return Constant(token.value, token.span)
        case "NUMBER":
            number = amount(token).value
            digits = token.value.replace("_", "")
            return Constant(int(digits) if digits.isdigit() else number, token.span)
    return Constant(token.type == "TRUE", token.span)
