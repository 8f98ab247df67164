"""`judge` at the case study's size, against the same study by hand; and what sampling costs.

python -m benchmarks.case_study [--quick] [--csv] [--only speed|sampling]
"""

import argparse
import json
import sys
from pathlib import Path
from unittest.mock import patch

from benchmarks import case_study_data
from benchmarks.timing import KBEVAL, SCRATCH, print_table, run

BASES = ("yang2005", "ranking")
PEERS = {
    "by the book": ("benchmarks.case_study_book",),
    "tuned": ("benchmarks.case_study_tuned",),
    "tuned, logit on rank alone": ("benchmarks.case_study_tuned", "--lean"),
}
SPEED_TARGETS = {("yang2005", "by the book"): 10, ("yang2005", "tuned"): 3, ("ranking", "tuned"): 2}


def rules_file(base: str) -> Path:
    path = SCRATCH / f"case-study-{base}.kb"
    path.write_text(case_study_data.rules(base))
    return path


def speed(log: Path, repeats: int) -> None:
    peers = {
        name: run([sys.executable, "-m", module, log, *flags])
        for name, (module, *flags) in PEERS.items()
    }
    rows = [
        [name, f"{done.seconds:.1f}", f"{done.megabytes:,.0f}", "", *[""] * len(peers)]
        for name, done in peers.items()
    ]
    for base in BASES:
        done = run([*KBEVAL, "judge", rules_file(base), log, "--format", "json"], repeats)
        ratios = [
            f"{peer.seconds / done.seconds:.1f}×"
            + (f" (target {target}×)" if (target := SPEED_TARGETS.get((base, name))) else "")
            for name, peer in peers.items()
        ]
        memory = f"{done.megabytes:,.0f}" + " (target 1,024)" * (base == "yang2005")
        verdict = " or ".join(json.loads(done.output)["possible"])
        rows.append([f"kbeval judge {base}", f"{done.seconds:.1f}", memory, verdict, *ratios])
    print_table([log.name, "Seconds", "Peak MB", "Verdict", *(f"vs {p}" for p in peers)], rows)


def widths(base: str, log: Path) -> dict[str, float]:
    import kbeval

    conditions = kbeval.judge(kbeval.load(rules_file(base)), log).to_dict()["conditions"]
    intervals = {name: found["interval"] for name, found in conditions.items()}
    for name, found in conditions.items():
        if gain := found["details"].get("lift_gain"):
            intervals[f"{name}: lift gain"] = gain["interval"]
    return {name: ends[1] - ends[0] for name, ends in intervals.items() if ends}


def sampling(log: Path) -> None:
    from kbeval.data.planner import selection

    rows = []
    unbounded = dict.fromkeys(["WHOLE_ROWS", "MOST_ROWS", "MOST_CELLS"], sys.maxsize)
    for base in BASES:
        sampled = widths(base, log)
        with patch.multiple(selection, **unbounded):
            whole = widths(base, log)
        rows += [
            [base, name, f"{width:.4f}", f"{whole[name]:.4f}", f"{width / whole[name]:.2f}", 1.25]
            for name, width in sampled.items()
        ]
    print_table(["Rule base", "Interval", "Sampled", "Every row", "Ratio", "At most"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run on 30,000 rows")
    parser.add_argument("--csv", action="store_true", help="read CSV in place of Parquet")
    parser.add_argument("--only", choices=["speed", "sampling"])
    options = parser.parse_args()
    rows = 30_000 if options.quick else case_study_data.ROWS
    log = SCRATCH / f"case-study-{rows}.{'csv' if options.csv else 'parquet'}"
    if not log.exists():
        case_study_data.write(log, rows)
    if options.only != "sampling":
        speed(log, repeats=1 if options.quick else 3)
    if options.only != "speed":
        sampling(log)


if __name__ == "__main__":
    main()
