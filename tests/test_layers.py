import ast
import subprocess
import sys
from pathlib import Path

import pytest

import kbeval

PACKAGE = Path(kbeval.__file__).parent
MAY_IMPORT = {
    "model": set(),
    "rules": {"model", "grammar", "rulebases"},
    "logic": {"model"},
    "data": {"model"},
    "report": {"model"},
    "testers": {"model", "data"},
    "comparing": {"model", "data"},
    "judging": {"model", "logic", "data", "testers"},
    "drafting": {"model", "rules", "data", "testers"},
    "simulate": {"model", "comparing"},
}


def imports(folder):
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{file} has a relative import"
                yield from ([*node.module.split("."), alias.name] for alias in node.names)


def test_every_layer_is_listed():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*MAY_IMPORT, "cli"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_one_way(layer):
    used = {parts[1] for parts in imports(PACKAGE / layer) if parts[0] == "kbeval"}
    assert used - {layer} <= MAY_IMPORT[layer]


def test_model_uses_only_the_standard_library():
    assert {parts[0] for parts in imports(PACKAGE / "model")} <= {
        *sys.stdlib_module_names,
        "kbeval",
    }


def test_only_language_knows_lark():
    knowing = [
        layer for layer in MAY_IMPORT if any(p[0] == "lark" for p in imports(PACKAGE / layer))
    ]
    assert knowing == ["rules"]


@pytest.mark.parametrize(
    "words", ["--help", "solve ranking", "check experiment", "show", "judge -h"]
)
def test_light_commands_leave_the_data_stack_alone(words):
    command = [sys.executable, "-X", "importtime", "-m", "kbeval", *words.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "kbeval.cli.main" in loaded
    heavy = {"duckdb", "pandas", "pyarrow", "narwhals", "scipy", "sklearn", "matplotlib", "pyspark"}
    assert not loaded & heavy
