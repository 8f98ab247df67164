import json

import pytest

from kbeval.rules.shipped import shipped

SOUND = "scenarios s, t\ncondition a\nif s then a\nif t then not a\n"


@pytest.mark.parametrize(
    ("more", "status", "codes"),
    [
        ("", 0, set()),
        ("if s then a", 0, {"redundant-rule"}),
        ("given a", 1, {"inconsistent"}),
        ("scenarios u", 1, {"inadequate"}),
        ("condition b = level(off: x)", 1, {"bad-argument", "unused-condition"}),
    ],
)
def test_faults_exit_with_1_and_notes_with_0(cli, tmp_path, more, status, codes):
    path = tmp_path / "rules.kb"
    path.write_text(SOUND + more)
    findings = json.loads(cli("check", path, "--format", "json").stdout)["findings"]
    assert {finding["code"] for finding in findings} == codes
    text = cli("check", path)
    assert text.exit_code == status
    assert all(f"[{code}]" in text.stdout for code in codes)


def test_a_file_that_cannot_be_parsed_exits_with_2(cli, tmp_path):
    path = tmp_path / "rules.kb"
    path.write_text(SOUND + "if s then")
    assert cli("check", path).exit_code == 2


@pytest.mark.parametrize("name", shipped())
def test_shipped_rule_bases_have_no_fault(cli, name):
    assert cli("check", name).exit_code == 0
