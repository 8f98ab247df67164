"""`solve` beside clingo, PySAT's Hitman, Apriori and a lazy SAT loop: python -m benchmarks.solve

A peer that reaches its time cap is stopped, and its time and ratio are then lower bounds.
"""

import subprocess
import sys
import time
from functools import partial

import kbeval
import kbeval.logic.hitting  # so that no search is charged for importing NumPy
from benchmarks import solve_bases as bases
from benchmarks import solve_peers as peers
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run, seconds
from kbeval.logic.search_problems import SearchProblems
from kbeval.logic.solving import batches
from kbeval.model.text import figure

QUICK = "--quick" in sys.argv
CAP, REPEATS = (0.3, 1) if QUICK else (10, 3)
MILLION = (6, 40, 0.5) if QUICK else (6, 120, 0.5)


def saved(name, base):
    SCRATCH.mkdir(parents=True, exist_ok=True)
    path = SCRATCH / f"solve-{name}.kb"
    path.write_text(bases.as_kb(base))
    return path


def bounded(value, finished, unit):
    return f"{'' if finished else 'at least '}{figure(value)}{unit}"


def search_row(name, base, target):
    """No side prints. Ours starts from parsed rules and builds every set; peers get the edges."""
    rules, edges = kbeval.load(saved("search", base)), bases.edges(base)

    def search():
        return sum(map(len, batches(SearchProblems(rules), "s0", None)))

    sets, ours, results = search(), seconds(search, REPEATS), []
    for peer in (peers.clingo_count, peers.hitman_count, peers.apriori_count):
        start = time.perf_counter()
        found = peer(edges, CAP / 3 if peer is peers.apriori_count else CAP)
        results.append((time.perf_counter() - start, found is not None))
        assert found in (None, sets), (peer.__name__, found, sets)
    best, finished = min(results[:2])
    times = [bounded(*result, " s") for result in results]
    return [name, f"{sets:,}", f"{ours:.3g} s", *times, bounded(best / ours, finished, "×"), target]


def search_rows():
    yield search_row("8×40", bases.atomic(8, 40, 0.5), "")
    yield search_row("{}×{}".format(*MILLION), bases.atomic(*MILLION), "50×")
    yield search_row("1,000 rivals, 6 of 20", bases.sparse(1000, 20, 6), "5×")
    if not QUICK:
        yield search_row("1,000 rivals, 6 of 24", bases.sparse(1000, 24, 6), "5×")
        yield search_row("20×60", bases.atomic(20, 60, 0.8), "50×")


def clingo_printing(base):
    path = SCRATCH / "solve.lp"
    path.write_text(peers.clingo_program(bases.edges(base)))
    # clingo's own application and printer; `python -m clingo` prints through Python.
    own = "import clingo, sys; clingo.clingo_main(object(), sys.argv[1:])"
    command = [sys.executable, "-c", own, str(path), "0"]
    start = time.perf_counter()
    try:
        subprocess.run(command, stdout=subprocess.DEVNULL, timeout=3 * CAP, check=True)
    except subprocess.TimeoutExpired:
        return 3 * CAP, False
    return time.perf_counter() - start, True


def command_rows():
    base = bases.atomic(*MILLION)
    command = [*KBEVAL, "solve", saved("all", base), "--scenario", "s0", "--all"]
    ours, (theirs, finished) = run(command, REPEATS, keep_output=False), clingo_printing(base)
    yield [
        "`--all`, beside clingo's printer",
        f"{ours.seconds:.3g} s, {ours.megabytes:.0f} MB",
        bounded(theirs, finished, " s"),
        bounded(theirs / ours.seconds, finished, "× as fast"),
        "10×, under 500 MB",
    ]
    floor = run([sys.executable, "-c", "import lark, numpy"], 2 * REPEATS).seconds
    for name, source in [
        ("`ranking`", "ranking"),
        ("5×20", saved("small", bases.atomic(5, 20, 0.5))),
    ]:
        small = run([*KBEVAL, "solve", source], 2 * REPEATS).seconds
        ratio = f"{small / floor:.2g}× as long"
        yield [
            f"{name}, beside importing Lark and NumPy",
            f"{small:.3g} s",
            f"{floor:.3g} s",
            ratio,
            "2×",
        ]
    sizes = (200, 2000) if QUICK else (2000, 20_000)
    few, many = (
        run([*KBEVAL, "solve", saved("rules", bases.atomic(10, n, 0.5))]).seconds for n in sizes
    )
    label = f"{5 * sizes[1]:,} rules, beside {5 * sizes[0]:,}"
    yield [label, f"{many:.3g} s", f"{few:.3g} s", f"{many / few:.2g}× as long", "10×"]


def composite_rows():
    for each, widths in [(15, (1, 2, 2, 3)), (8, (1, 2, 2, 3)), (15, (2,)), (15, (2, 3))]:
        base = bases.composite(20, 60, each, widths=widths)
        solve = partial(kbeval.solve, kbeval.load(saved("composite", base)), scenario="s0")
        lazy = partial(peers.lazy_sat, base, 100)
        sizes = [min(map(len, sets)) for sets in (solve().scenarios["s0"].sets, lazy())]
        ours, theirs = seconds(solve, REPEATS), seconds(lazy, REPEATS)
        name = f"{each} rules a scenario, {widths[0]} to {widths[-1]} wide"
        yield [name, f"{ours:.3g} s", f"{theirs:.3g} s", f"{theirs / ours:.2g}×", "1×", *sizes]


if __name__ == "__main__":
    peer_names = ["clingo", "Hitman", "Apriori"]
    print_table(
        ["Search", "Sets", "kbeval", *peer_names, "Over clingo or Hitman", "Target"], search_rows()
    )
    print_table(["Whole command", "kbeval", "Other", "Ratio", "Target"], command_rows())
    columns = ["kbeval", "Lazy SAT loop", "Ratio", "Target", "Our smallest", "Its smallest"]
    print_table(["Composite 20×60, first 100 sets", *columns], composite_rows())
