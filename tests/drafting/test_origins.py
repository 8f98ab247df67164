import numpy as np
import pandas as pd
import pytest

import kbeval


def arm(rate):
    return pd.DataFrame({"converted": np.random.default_rng(0).random(2_000) < rate})


def judged(data, tmp_path):
    (rules := tmp_path / "draft.kb").write_text(kbeval.draft(data).text, "utf-8")
    return kbeval.judge(kbeval.load(rules, given={"randomised": "true"}), data)


@pytest.mark.parametrize("labelled", [False, True])
def test_a_sheet_for_each_arm(tmp_path, labelled):
    with pd.ExcelWriter(path := tmp_path / "test.xlsx") as book:
        for name, rate in {"New page": 0.2, "Control": 0.1}.items():
            rows = arm(rate).assign(variant=name) if labelled else arm(rate)
            rows.to_excel(book, sheet_name=name, index=False)
    assert judged(path, tmp_path).scenario == "good"


def files(tmp_path, *names):
    for name, rate in zip(names, (0.1, 0.2), strict=True):
        arm(rate).to_csv(tmp_path / name, index=False)
    return [tmp_path / name for name in names]


def test_a_file_for_each_arm(tmp_path):
    paths = files(tmp_path, "ab_control.csv", "ab_test.csv")
    assert judged(paths, tmp_path).scenario == "good"


def test_lettered_arms_leave_the_control_to_be_named(tmp_path):
    draft = kbeval.draft(files(tmp_path, "variant_a.csv", "variant_b.csv"))
    assert any("Which is the control?" in question for question in draft.questions)


@pytest.mark.parametrize(
    "names", [("jan.csv", "feb.csv"), ("train.csv", "holdout.csv"), ("a.csv", "b.csv")]
)
def test_other_files_are_no_arms(tmp_path, names):
    assert "source_file" not in kbeval.draft(files(tmp_path, *names)).text


@pytest.mark.parametrize(("name", "rows"), [("udacity_screener.xlsx", 46), ("*_group.csv", 59)])
def test_real_exports(shared_data, tmp_path, name, rows):
    verdict = judged(shared_data / "campaigns" / name, tmp_path)
    assert verdict.to_dict()["log"]["rows_used"] == rows
