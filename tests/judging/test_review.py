import pytest

from tpsgui.analysis.pairs import Pair
from tpsgui.judging.review import REVIEW_PAIRS, drawn


@pytest.mark.parametrize("turns", [1, 3])
def test_a_second_vendor_is_reviewed_on_references_that_the_reviewer_has_not_read(turns):
    def review(lane, known_cases=()):
        pairs = [Pair(case, lane, 0, case // turns, case + 1) for case in range(120)]
        return drawn(pairs, [], "ann", known_cases)[:REVIEW_PAIRS]

    first = {pair.case for pair in review(1)}
    second = review(2, first)
    assert not first & {pair.case for pair in second}
    assert len({pair.conversation for pair in second}) == REVIEW_PAIRS
