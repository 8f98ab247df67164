"""The peers of `launch_speed.py`, which may live in environments of their own.

    python benchmarks/launch_peers.py PEER FILE

prints the seconds of the fastest call in a warm process, and the estimate.
"""

import sys
import time
import warnings

import pandas as pd


def causalimpact(path):
    from causalimpact import CausalImpact

    log = pd.read_csv(path)
    treated, start = (
        log.unit[log.after == 1].iloc[0],
        int((log.groupby("time").after.max() == 0).sum()),
    )
    wide = log.pivot(index="time", columns="unit", values="outcome").reset_index(drop=True)
    wide = wide[[treated, *wide.columns.drop(treated)]].astype(float)
    periods = [0, start - 1], [start, len(wide) - 1]
    return lambda: CausalImpact(wide, *periods).summary_data.loc["abs_effect", "average"]


def _panel(path):
    log = pd.read_parquet(path)
    log["period"] = log.time.rank(method="dense").astype(int)
    first = log.period.where(log.after == 1).groupby(log.unit).transform("min")
    return log.assign(first=first.fillna(0).astype(int), after=log.after.astype(int))


def diff_diff_imputation(path):
    from diff_diff import ImputationDiD

    log = _panel(path)
    columns = {"outcome": "outcome", "unit": "unit", "time": "period", "first_treat": "first"}
    return lambda: ImputationDiD().fit(log, **columns).overall_att


def diff_diff_group_time(path):
    from diff_diff import CallawaySantAnna

    log = _panel(path)
    columns = {"outcome": "outcome", "unit": "unit", "time": "period", "first_treat": "first"}
    return lambda: CallawaySantAnna().fit(log, **columns).overall_att


def pyfixest_saturated(path):
    """An effect for each cohort and period. Its `did2s` takes a dense column for each unit."""
    from pyfixest import feols

    log = _panel(path)
    log["cell"] = (log["first"] * 1_000 + log.period) * log.after

    def work():
        fit = feols("outcome ~ i(cell, ref=0) | unit + period", log, vcov={"CRV1": "unit"})
        sizes = log.cell[log.cell > 0].value_counts().sort_index()
        return fit.coef().to_numpy() @ sizes.to_numpy() / sizes.sum()

    return work


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    work, taken = globals()[sys.argv[1]](sys.argv[2]), []
    for _ in range(2):
        start = time.perf_counter()
        estimate = work()
        taken.append(time.perf_counter() - start)
    print(min(taken), float(estimate))
