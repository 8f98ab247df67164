from kbeval.report.budget import Budget


def test_long_names_keep_both_ends():
    shown = Budget().text("campaign_" + "x" * 9_000 + "_17", 40)
    assert (len(shown), shown[:9], shown[-3:], shown.count("…")) == (40, "campaign_", "_17", 1)


def test_an_excerpt_takes_the_most_wanted_in_their_own_order():
    excerpt = Budget().halved().some([5, 3, 9, 1, 7], 4, lambda number: number)
    assert (excerpt.kept, excerpt.rest) == ([3, 1], 3)
