import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "words",
    ["--help", "solve ctr_revenue", "solve ranking", "check experiment", "show", "judge -h"],
)
def test_light_commands_leave_the_data_stack_alone(words):
    command = [sys.executable, "-X", "importtime", "-m", "kbeval", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "kbeval.cli.main" in loaded
    heavy = {"duckdb", "pandas", "pyarrow", "narwhals", "scipy", "sklearn", "matplotlib", "pyspark"}
    assert not loaded & heavy
    assert "jinja2" not in loaded
    assert "numpy" not in loaded
