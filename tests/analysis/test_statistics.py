import numpy as np
import pytest
from scipy import stats

from tpsgui.analysis import statistics


@pytest.mark.parametrize(("hits", "trials"), [(1, 1), (0, 9), (7, 20), (59, 59), (9500, 10_000)])
def test_bounds_on_a_share_match_scipy(hits, trials):
    exact = stats.binomtest(hits, trials).proportion_ci(0.9)
    assert statistics.lowest_share(hits, trials) == pytest.approx(exact.low, abs=1e-8)
    assert statistics.highest_share(hits, trials) == pytest.approx(exact.high, abs=1e-8)


@pytest.mark.parametrize("count", [1, 5, 6, 35, 36, 71, 72, 367, 368, 5000])
@pytest.mark.parametrize("share", [0.05, 0.5, 0.9, 0.95, 0.99])
def test_percentiles_and_their_intervals_match_scipy(count, share):
    values = sorted(np.random.default_rng(count).lognormal(size=count).tolist())
    found = statistics.percentile(values, share, count)
    interval = stats.quantile_test(values, p=share).confidence_interval(0.95)
    assert found.value == pytest.approx(np.quantile(values, share))
    assert [found.low, found.high] == [None if np.isnan(end) else end for end in interval]


@pytest.mark.parametrize(("count", "method"), [(6, "exact"), (40, "exact"), (300, "approx")])
def test_the_signed_rank_test_matches_scipy(count, method):
    differences = np.random.default_rng(count).normal(0.1, size=count)
    score = statistics.signed_rank_score(statistics.signed_ranks(differences))
    expected = stats.wilcoxon(differences, alternative="greater", method=method).pvalue
    assert stats.norm.sf(score) == pytest.approx(expected)


def test_ties_and_zeros_match_scipys_permutation_test():
    differences = np.array([1.0, 1, -1, 0, 2, 9, 9, -3, 4])
    score = statistics.signed_rank_score(statistics.signed_ranks(differences))
    expected = stats.wilcoxon(differences, alternative="greater", method=stats.PermutationMethod())
    assert stats.norm.sf(score) == pytest.approx(expected.pvalue)
