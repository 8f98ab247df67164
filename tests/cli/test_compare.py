import csv
import json

import pytest

IDS = ["007", "7", "1.50", "1e3", "12345678901234567890123", "NA", "a,b", "a=1", "é"]


def write_clicks(path, ids):
    rows = [
        (s, item, f"2024-01-0{day}T00:00:{n:02}")
        for day, s in enumerate(("01", "1", "2"), 1)
        for n, item in enumerate(ids)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("visit", "item", "time"), *rows])
    return path


@pytest.mark.parametrize(
    "ids", [IDS, ["1.10", "1.1", "2"], ["9007199254740993", "9007199254740992"], ["1e3", "1000"]]
)
def test_export_has_exact_ids_and_no_test_click(cli, tmp_path, ids):
    clicks, train = write_clicks(tmp_path / "clicks.csv", ids), tmp_path / "train.csv"
    done = cli(
        "compare", clicks, "-c", "session=visit", "--split=2024-01-03", "--export-train", train
    )
    assert done.exit_code == 0, done.output
    with train.open(encoding="utf-8") as file:
        exported = [(row["session"], row["item"]) for row in csv.DictReader(file)]
    assert exported == [(session, item) for session in ("01", "1") for item in ids]
    assert cli("compare", train).exit_code == 0


def test_export_overwrites_nothing(cli, tmp_path):
    clicks = write_clicks(tmp_path / "clicks.csv", IDS)
    before = clicks.read_bytes()
    done = cli("compare", clicks, "-c", "session=visit", "--export-train", clicks)
    assert (done.exit_code, clicks.read_bytes()) == (2, before)
    assert "already exists" in done.stderr
    assert "--force" not in done.stderr


def test_a_stem_names_a_model(cli, tmp_path):
    clicks, mine = write_clicks(tmp_path / "clicks.csv", "abc"), tmp_path / "[red]als.csv"
    mine.write_text("item,recommended,rank\na,b,1\nb,a,1\n")
    words = (
        "compare",
        clicks,
        "-c",
        "session=visit",
        "--split=2024-01-03",
        "--recommendations",
        mine,
    )
    models = json.loads(cli(*words, "--models", "mc,TotalTP", "--format", "json").stdout)["models"]
    assert set(models) == {"MC", "TotalTP", "[red]als"}
    assert models["[red]als"]["hit_rate"]["all"] == 0.5
    assert "[red]als" in cli(*words).stdout
