"""What a verdict's page says."""

from dataclasses import replace

from kbeval.judging.verdict import Group
from kbeval.judging.views import wording
from tests.report.results import example, read, top


def test_the_answer_comes_first_and_in_plain_words():
    verdict = example("decided")
    assert wording.headline(verdict) in top(verdict)
    assert verdict.sentence in top(verdict)
    assert not [name for name in verdict.rules.conditions if name in top(verdict)]
    text = read(verdict).text
    titles = ["What you must believe", "What ruled out what", "The evidence", "What was read"]
    assert sorted(titles, key=text.index) == titles
    assert wording.numbers(verdict.conditions["appeal_order"]) in text
    assert "From appeal alone" in text


def test_an_undecided_page_gives_every_way_out():
    verdict = example("undecided")
    assert verdict.next
    assert all(step.advice.replace("`", "") in read(verdict).text for step in verdict.next)


def test_the_case_study_has_its_caveat_before_the_reasoning_and_its_curves_and_trees():
    verdict = example("case study")
    assert "assumes no position bias" in read(verdict).text.partition("What ruled out")[0]
    assert "Lift curves" in read(verdict).text
    assert "position <= " in read(verdict).text


def test_a_contradiction_shows_what_clashes():
    clash = read(example("contradicted")).text.partition("These cannot all hold")[2]
    assert "if randomised then not sample_ratio_mismatch experiment.kb:" in clash


def test_segments_that_agree_are_summed_up_and_not_named():
    verdict = example("segments")
    alike = tuple(replace(verdict.groups[0], segment=name) for name in ("app", "web"))
    assert top(replace(verdict, groups=alike)).endswith("Each of the 2 segments is good.")


def test_one_bad_segment_among_thousands_is_not_left_off():
    verdict = example("segments")
    good, bad = verdict.groups
    many = [replace(good, segment=f"shop {n}") for n in range(1_999)]
    verdict = replace(verdict, groups=(*many, replace(bad, segment="zanzibar", rows=1)))
    assert "1,999 are good and 1 is bad. zanzibar is bad." in top(verdict)
    assert "zanzibar bad" in read(verdict).text
    assert "Not shown: 1,800 more segments." in read(verdict).text


def test_a_contradicted_segment_is_named_and_explained():
    verdict, clashing = example("segments"), example("contradicted")
    group = Group((), clashing.conditions, clashing.ruled_out, clash=clashing.clash, segment="app")
    verdict = replace(verdict, groups=(group,))
    assert "app is contradicted" in top(verdict)
    assert "if randomised then not sample_ratio_mismatch" in read(verdict).text
