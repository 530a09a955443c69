import random
from statistics import median, quantiles

import pytest

from tpsgui.demo.content import content_for
from tpsgui.demo.pace import pace_of, scattered


def answer(model, question):
    request = {"model": model, "messages": [{"role": "user", "content": question}]}
    return content_for(request).parts[0].text


def test_scatter_keeps_the_median_and_adds_a_tail():
    chance, pace = random.Random(1), pace_of("sprinter:ttft=200,scatter=20")
    waits = [scattered(pace, chance).ttft_ms for _ in range(4000)]
    low, *_, high = quantiles(waits, n=100)
    assert median(waits) == pytest.approx(200, rel=0.03)
    assert high / 200 > 1.05 * 200 / low > 1.5
    assert scattered(pace_of("sprinter"), chance) == pace_of("sprinter")


@pytest.mark.parametrize(("percent", "least", "most"), [(100, 300, 300), (65, 170, 220), (0, 0, 0)])
def test_a_set_share_of_sums_is_right(percent, least, most):
    model = f"sprinter:right={percent}"
    right = sum(answer(model, f"What is {n} * 3?").endswith(f" {n * 3}.") for n in range(300))
    assert least <= right <= most


def test_a_lane_without_the_option_does_no_sums():
    assert "Keep-alive" in answer("sprinter", "What is 2 + 2?")
