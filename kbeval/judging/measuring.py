"""Takes a rule base's testers through the planner: one survey, then the needs of them all."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from kbeval.data.answers import Answers
from kbeval.data.dataset import Dataset
from kbeval.data.needs import Need, Rows, View
from kbeval.data.planner.groups import GroupKey
from kbeval.data.planner.planner import Planner
from kbeval.data.planner.scopes import Scope
from kbeval.data.planner.selection import WHOLE_ROWS
from kbeval.judging.arguments import build_tester, filter_input
from kbeval.model.errors import KbevalError, Problem, error
from kbeval.model.rules import RuleBase
from kbeval.model.text import join
from kbeval.testers.base.measurement import Measurement, Unmeasurable
from kbeval.testers.base.tester import Tester

Readings = Mapping[str, Measurement | Unmeasurable]
_Found = dict[tuple[str, str | None], Measurement | Unmeasurable]  # by condition and arm


class Part(NamedTuple):
    """The whole log or one group of it, measured for one arm."""

    readings: Readings
    rows: int
    segment: str | None
    period: str | None
    arm: str | None

    @property
    def is_whole(self) -> bool:
        return self.segment is None and self.period is None


class _Job(NamedTuple):
    condition: str
    arm: str | None  # where the run has several to judge, and this is about one of them
    tester: Tester
    needs: Mapping[str, Need]


class Measurer:
    def __init__(
        self, rules: RuleBase, dataset: Dataset, planner: Planner, progress: Callable[[str], None]
    ) -> None:
        self._calls = {name: c.call for name, c in rules.conditions.items() if c.call}
        self._rules, self._planner, self._progress = rules, planner, progress
        self._declined: dict[str, Unmeasurable] = {}
        self._jobs: list[_Job] = []
        testers, surveys, scopes = {}, {}, {}
        for name, call in self._calls.items():
            home = rules.home(name)
            try:
                with _placed(rules, name):
                    tester = build_tester(home, call, dataset)
                    surveys[name], required = tester.survey(), filter(None, tester.indispensable())
            except Unmeasurable as why:
                self._declined[name] = why
                continue
            keep = dataset.fields[filter_input(home, call.where)][0] if call.where else None
            testers[name] = tester
            scopes[name] = planner.scope(tester.fields(), required, keep, tester.slot())
        surveyed = planner.whole([(scopes[name], surveys[name]) for name in testers])
        for (name, tester), found in zip(testers.items(), surveyed, strict=True):
            try:
                with _placed(rules, name):
                    each = tester.informed(found) if found.census.rows else {None: tester}
                self._jobs += [_Job(name, a, own, _needs(own, found)) for a, own in each.items()]
            except Unmeasurable as why:
                self._declined[name] = why
        self._jobs = _by_arm(self._jobs)
        # Of the conditions that read the log.
        self.scopes: dict[str, Scope] = {job.condition: scopes[job.condition] for job in self._jobs}

    def parts(self, rows: int) -> list[Part]:
        """The whole log, and then each group."""
        whole = self._planner.whole([(self.scopes[job.condition], job.needs) for job in self._jobs])
        further = [
            (self.scopes[job.condition], job.tester.follow_up(got) if got else {})
            for job, got in zip(self._jobs, whole, strict=True)
        ]
        for got, more in zip(whole, self._planner.whole(further), strict=True):
            got.update(more)
        in_groups = [
            job.tester.needs_in_groups(got) if self._planner.groups and got.census.rows else {}
            for job, got in zip(self._jobs, whole, strict=True)
        ]
        requests = [
            (self.scopes[job.condition], needs or {})
            for job, needs in zip(self._jobs, in_groups, strict=True)
        ]
        again = [None if n is None else got for n, got in zip(in_groups, whole, strict=True)]
        keys = [GroupKey(None, None, rows), *self._planner.groups]
        groups = zip(self._planner.each_group(requests), keys[1:], strict=True)
        of_groups = (self._measure(got, key, again) for got, key in groups)
        if not self._can_overlap():
            found = [self._measure(whole, keys[0], None), *of_groups]
        else:
            from threadpoolctl import threadpool_limits

            found = [next(of_groups)]  # which imports what both threads need
            # Threads of the linear algebra would spin on the cores that these two need.
            with threadpool_limits(1, "blas"), ThreadPoolExecutor(1) as pool:
                beside = pool.submit(self._measure, whole, keys[0], None)
                for own in of_groups:
                    found.append(own)
                    if beside.done() and beside.exception():
                        break
                found.insert(0, beside.result())
        arms = dict.fromkeys(job.arm for job in self._jobs if job.arm is not None) or [None]
        return [
            Part(self._readings(found[0] | own, arm), key.rows, key.segment, key.period, arm)
            for key, own in zip(keys, found, strict=True)
            for arm in arms
        ]

    def _readings(self, found: _Found, arm: str | None) -> Readings:
        other = Unmeasurable(f"it has no arm `{arm}`")
        return {
            name: self._declined.get(name) or found.get((name, arm), found.get((name, None), other))
            for name in self._calls
        }

    def _can_overlap(self) -> bool:
        """Fits to small groups leave a core idle. A user's function may not be safe in threads."""
        kinds = {type(need) for job in self._jobs for need in job.needs.values()}
        largest = max((key.rows for key in self._planner.groups), default=0)
        return Rows in kinds and View not in kinds and 0 < largest <= WHOLE_ROWS

    def _measure(
        self, answers: Sequence[Answers], key: GroupKey, whole: Sequence[Answers | None] | None
    ) -> _Found:
        """For a group, `whole` has the whole log's answers to the jobs that are to run again."""
        group = " / ".join(word or '""' for word in key[:2] if word is not None)
        found: _Found = {}
        for index, (job, got) in enumerate(zip(self._jobs, answers, strict=True)):
            if whole is not None and whole[index] is None:
                continue
            self._progress(f"Measuring {job.condition}" + (f" for {group}" if group else ""))
            got.whole = whole[index] if whole else None
            try:
                found[job.condition, job.arm] = self._run(job, got)
            except Unmeasurable as why:
                found[job.condition, job.arm] = why.with_traceback(None)  # it holds the sample
            except KbevalError as fault:
                if not group:  # what is wrong with one group alone does not end the run
                    raise
                found[job.condition, job.arm] = Unmeasurable(fault.problems[0].message)
        for got in answers:
            got.release_samples()
        return found

    def _run(self, job: _Job, got: Answers) -> Measurement:
        call = self._calls[job.condition]
        if not got.census.rows:
            lost = f"every row is left out, as {join(got.census.left_out, 'or')}"
            raise Unmeasurable(f"no row has {call.where.text}" if call.where else lost)
        with _placed(self._rules, job.condition):
            found = job.tester.measure(got)
        if not isinstance(found, Measurement) or not set(found.values) <= set(call.tester.values):
            raise error(
                "broken-tester",
                f"`{call.tester.name}` must return a Measurement with the values that it declares",
            )
        return found


def _by_arm(jobs: Sequence[_Job]) -> list[_Job]:
    """The run's arms are those of the conditions that have several.

    A condition that has only one of them says nothing of the others. One that compares something
    else holds for them all.
    """
    counts = Counter(job.condition for job in jobs)
    arms = {job.arm for job in jobs if counts[job.condition] > 1}
    return [job if job.arm in arms else job._replace(arm=None) for job in jobs]


@contextmanager
def _placed(rules: RuleBase, condition: str) -> Iterator[None]:
    """A tester knows nothing of modules, so its errors are told which one they are from."""
    try:
        yield
    except KbevalError as fault:
        if not (outermost := rules.conditions[condition].module):
            raise
        path, span = rules.path(condition), rules.modules[outermost].included_at
        aside = f"For this module alone, put `{path}.` before a role or a setting."
        problems = (
            Problem(
                p.code, f"in `{path}`, {p.message}", p.span or span, f"{p.hint} {aside}".strip()
            )
            for p in fault.problems
        )
        raise KbevalError(*problems) from fault


def _needs(tester: Tester, surveyed: Answers) -> Mapping[str, Need]:
    return tester.needs() if surveyed.census.rows else {}
