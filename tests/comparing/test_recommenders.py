import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import NMF, non_negative_factorization
from sklearn.metrics.pairwise import cosine_similarity

from kbeval.comparing import recommenders
from kbeval.comparing.pairs import EMPTY, best_of_rows
from kbeval.comparing.recommenders import (
    RANK,
    RECOMMENDERS,
    item_factors,
    nearest_columns,
    nearest_vectors,
)
from kbeval.simulate.clickstream_shops import browse, smooth_shop

ITEMS = 60


@pytest.fixture(scope="module")
def clicks():
    rng = np.random.default_rng(0)
    return browse(smooth_shop(ITEMS, rng), None, 1500, rng)


@pytest.fixture(scope="module")
def training(clicks):
    return clicks.train_all(clicks.session >= 0)


def assert_best(lists, scores):
    """Each list holds its row's highest positive scores in order, whichever way ties fall."""
    scores = np.array(scores, float)
    np.fill_diagonal(scores, 0)
    found = np.where(lists == EMPTY, 0, np.take_along_axis(scores, lists, axis=1))
    assert found == pytest.approx(-np.sort(-scores)[:, : lists.shape[1]], rel=1e-5)


def test_five_recommenders_match_their_definitions(clicks, training):
    steps, views = np.zeros((ITEMS, ITEMS)), np.zeros((1500, ITEMS))
    for row, (session, item) in enumerate(zip(clicks.session, clicks.item, strict=True)):
        views[session, item] += 1
        if row and clicks.session[row - 1] == session:
            steps[clicks.item[row - 1], item] += 1
    popularity = np.tile(views.sum(axis=0), (ITEMS, 1))
    for name, scores in {
        "TotalTP": popularity,
        "CategoryTP": popularity * (clicks.category[:, None] == clicks.category),
        "MC": steps,
        "ICF-U2I": cosine_similarity(views.T),
        "ICF-I2I": cosine_similarity(steps + steps.T),
    }.items():
        assert_best(RECOMMENDERS[name](training, 10), scores)


@pytest.mark.parametrize("density", [0.03, 0.5])
def test_cosines_by_the_block_are_those_of_the_whole(monkeypatch, density):
    monkeypatch.setattr(recommenders, "_BLOCK_ENTRIES", 50)
    values, chances = np.random.default_rng(1).random((2, 80, 40))
    matrix = sparse.csr_array(values * (chances < density))
    assert_best(nearest_columns(matrix, 5), cosine_similarity(matrix.T))


def test_nearest_vectors_skips_unknown_items_and_pads_short_lists():
    vectors = np.random.default_rng(0).random((8, 3))
    vectors[2] = 0
    assert_best(nearest_vectors(vectors, 7), cosine_similarity(vectors))


def test_ties_go_to_the_lower_code():
    scores = sparse.csr_array([[9.0, 1, 2, 1, 1]])
    assert best_of_rows(scores, 3).tolist() == [[2, 1, 3]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_factors_fit_as_well_as_scikit_learns(training):
    views = training.views
    ours = item_factors(views).T
    sessions, *_ = non_negative_factorization(views, H=ours, update_H=False)
    theirs = NMF(RANK, init="nndsvd", random_state=0).fit(views).reconstruction_err_
    assert ours.min() >= 0
    assert np.linalg.norm(views.toarray() - sessions @ ours) < 1.01 * theirs


@pytest.mark.parametrize("name", RECOMMENDERS)
def test_no_training_clicks_give_empty_lists(clicks, name):
    assert (RECOMMENDERS[name](clicks.train_sel(clicks.session < 0), 10) == EMPTY).all()


def test_a_log_too_small_for_every_factor_gives_factors_to_just_the_clicked_items():
    rng = np.random.default_rng(0)
    for _ in range(100):
        views = rng.random(rng.integers(1, 16, 2)) < rng.choice([0.03, 0.1, 0.5, 1])
        factors = item_factors(sparse.csr_array(views, dtype=np.float32))
        assert np.isfinite(factors).all()
        assert not factors[~views.any(axis=0)].any()
