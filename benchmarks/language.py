"""Start-up on a small rule base, and how reading and solving grow with the number of rules."""

import sys
import tempfile
from pathlib import Path

from benchmarks.timing import KBEVAL, print_table, run, seconds
from kbeval.rules.loading import load_rules


def write_rules(path: Path, rules: int) -> Path:
    """Ten scenarios, and one condition to every ten rules, so that declarations grow too."""
    lines = ["scenarios " + ", ".join(f"s{n}" for n in range(10))]
    lines += [f"condition c{n}" for n in range(rules // 10)]
    lines += [
        f"if s{n % 10} then {'not ' * (n % 10 == n // 10 % 10)}c{n // 10}" for n in range(rules)
    ]
    path.write_text("\n".join(lines))
    return path


def main(quick: bool) -> None:
    repeats = 1 if quick else 15
    floor = run([sys.executable, "-c", "import lark, numpy"], repeats).seconds
    small = {name: run([*KBEVAL, "solve", name], repeats) for name in ("yang2005", "experiment")}
    print_table(
        ["`kbeval solve`", "Seconds", "Against importing Lark and NumPy", "Target"],
        [
            [name, f"{taken.seconds:.3f}", f"{taken.seconds / floor:.2f}×", "at most 2×"]
            for name, taken in small.items()
        ],
    )
    sizes, repeats = ((100, 1_000), 1) if quick else ((10_000, 100_000), 3)
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_rules(Path(folder, f"{size}.kb"), size) for size in sizes]
        times = {
            "Reading": [seconds(lambda path=path: load_rules(path, {}), repeats) for path in paths],
            "`kbeval solve`": [run([*KBEVAL, "solve", path], repeats).seconds for path in paths],
        }
    print_table(
        ["Seconds", *(f"{size:,} rules" for size in sizes), "Growth", "Target"],
        [
            [what, f"{few:.2f}", f"{many:.2f}", f"{many / few:.1f}×", "about 10× or less"]
            for what, (few, many) in times.items()
        ],
    )


if __name__ == "__main__":
    main("--quick" in sys.argv)
