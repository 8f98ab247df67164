"""Other ways to list the sets. Each takes what `solve_bases` makes."""

import time
from contextlib import ExitStack

import clingo
from pysat.examples.hitman import Hitman
from pysat.solvers import Minisat22


def both_ways(edges):
    used = {c for edge in edges for c in edge}
    return sorted(c for c in used if c > 0 and -c in used)


def clingo_program(edges):
    """One disjunctive rule a rival, whose stable models are the minimal hitting sets."""
    rules = [" ; ".join(f"c({c})" for c in edge) + "." if edge else ":- ." for edge in edges]
    return "\n".join([*rules, *(f":- c({c}), c({-c})." for c in both_ways(edges))])


def clingo_count(edges, most_seconds=60):
    """Without a callback, so no model passes through Python. None if it runs out of time."""
    control = clingo.Control(["0"])
    control.add(clingo_program(edges))
    control.ground([("base", [])])
    with control.solve(async_=True) as handle:
        if not handle.wait(most_seconds):
            handle.cancel()
            return None
    return int(control.statistics["summary"]["models"]["enumerated"])


def hitman_count(edges, most_seconds):
    deadline, found = time.perf_counter() + most_seconds, 0
    with Hitman(bootstrap_with=edges, htype="lbx") as hitman:
        for c in both_ways(edges):
            hitman.block([c, -c])
        for _ in hitman.enumerate():
            found += 1
            if time.perf_counter() > deadline:
                return None
    return found


def apriori_count(edges, most_seconds):
    """Level by level, on integer bitsets, keeping a set only while each member is needed."""
    deadline, found = time.perf_counter() + most_seconds, 0
    hits = {}
    for index, edge in enumerate(edges):
        for c in edge:
            hits[c] = hits.get(c, 0) | 1 << index
    items, everything = list(hits.items()), (1 << len(edges)) - 1
    level = [((), 0, 0, 0)]
    while level:
        following = []
        for members, start, covered, once in level:
            if time.perf_counter() > deadline:
                return None
            for index in range(start, len(items)):
                c, own = items[index]
                left = once & ~own
                if own & ~covered and -c not in members and all(hits[m] & left for m in members):
                    if covered | own == everything:
                        found += 1
                    else:
                        alone = left | own & ~covered
                        following.append(((*members, c), index + 1, covered | own, alone))
        level = following
    return found


def lazy_sat(base, wanted):
    """Take a model of the target, refine it on a rival's counter-model, shrink it, block it."""
    names = sorted({abs(c) for rules in base for clause in rules for c in clause})
    known = [[c, -c] for c in names]
    with ExitStack() as stack:
        target, *rivals = (stack.enter_context(Minisat22(known + rules)) for rules in base)
        found = []
        while len(found) < wanted and target.solve():
            model = target.get_model()
            fitting = next((n for n, rival in enumerate(rivals, 1) if rival.solve(model)), None)
            if fitting:
                true = set(model)
                target.add_clause(
                    [-next(c for c in clause if c in true) for clause in base[fitting]]
                )
                continue
            cores = set()
            for rival in rivals:
                rival.solve(model)
                cores.update(rival.get_core())
            for c in sorted(cores):
                if not any(rival.solve(list(cores - {c})) for rival in rivals):
                    cores.remove(c)
            found.append(cores)
            target.add_clause([-c for c in cores])
    return found
