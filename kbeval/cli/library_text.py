"""Rule bases and testers for the terminal: a list, or one of them in full."""

from collections.abc import Iterator, Mapping

from kbeval.cli.library import Library
from kbeval.model.formulas import as_word
from kbeval.model.specs import Parameter, TesterSpec
from kbeval.model.text import join
from kbeval.report.paragraphs import section, wrapped


def lines(library: Library) -> Iterator[str]:
    if library.rule_bases and library.testers:
        yield "Read one with `kbeval show NAME`."
        yield from section(
            "Rule bases:", _listing({n: library.question(n) for n in library.rule_bases})
        )
        yield from section("Testers:", _listing({t.name: t.summary for t in library.testers}))
        return
    for text in library.rule_bases.values():
        yield from text.splitlines()
    for spec in library.testers:
        yield from _tester(spec)


def _tester(spec: TesterSpec) -> Iterator[str]:
    yield from wrapped(f"{spec.name}: {spec.summary}")
    yield f"Its value is {join(map(as_word, spec.values), 'or')}."
    arguments = {f"{name}:": _argument(parameter) for name, parameter in spec.parameters.items()}
    arguments["where:"] = "a filter on the rows (optional)"
    yield from section("Arguments:", _listing(arguments))


def _argument(parameter: Parameter) -> str:
    kind = join(parameter.choices, "or") or parameter.kind.value
    usual = "optional" if parameter.default is None else f"{parameter.default} unless given"
    remark = kind if parameter.required else f"{kind}; {usual}"
    return f"{parameter.description} ({remark})".strip()


def _listing(entries: Mapping[str, str]) -> Iterator[str]:
    width = max(map(len, entries)) + 2
    for name, text in entries.items():
        yield from wrapped(name.ljust(width) + text, hang=" " * width)
