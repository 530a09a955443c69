import json

import pytest

from tests.support import chat, timelines
from tpsgui.cli.main import main
from tpsgui.measure.events import Detail, Usage
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Bill, Cost, Price
from tpsgui.providers.prices import Pricing, cost_of
from tpsgui.text import formatting
from tpsgui.wording.explanations import cost_source


def cost(own=None, price_id="", model="gpt-4o", endpoint="", **counts):
    usage = Usage(0.0, "{}", **{"input_tokens": 1000, "output_tokens": 100} | counts)
    parts = (timelines.stream(0.2, 50, 100), Detail(0.0, model), usage, timelines.ending())
    timeline = timelines.timeline(*parts)
    timeline.endpoint = endpoint
    return cost_of(timeline, Tally.of(timeline), Pricing(own, price_id))


def test_cost_comes_from_the_user_then_the_stream_then_the_list():
    own, listed = (Bill(price, 1000, 100) for price in (Price(1, 10), Price(2.5, 10)))
    assert cost(Price(1, 10), "openai", cost_usd=0.5) == Cost(0.002, "own", bill=own)
    assert cost(None, "openai", cost_usd=0.5) == Cost(0.5, "stream")
    assert cost(None, "openai") == Cost(pytest.approx(0.0035), "genai-prices", bill=listed)
    assert cost(None, "openai", cached_tokens=1000).usd == pytest.approx(0.00225)


@pytest.mark.parametrize(
    ("price_id", "model", "region", "whose"),
    [
        ("azure", "gpt-4.1", "", "OpenAI's own price for gpt-4.1"),
        ("mistral", "mistral-large-latest", "", "the price of mistral-large, though the alias"),
        ("aws", "eu.amazon.nova-micro-v1:0", "eu-west-1", "nova-micro-v1:0 in us-east-1"),
        ("aws", "us.amazon.nova-micro-v1:0", "us-east-1", ""),
        ("aws", "global.anthropic.claude-sonnet-4-6", "eu-west-1", ""),
        ("mistral", "mistral-small-2603", "", ""),
        ("openai", "gpt-4o-2024-08-06", "", ""),
    ],
)
def test_a_stand_in_price_is_marked_and_says_whose_it_is(price_id, model, region, whose):
    found = cost(None, price_id, model, f"https://bedrock-runtime.{region}.amazonaws.com")
    assert ("≈" in formatting.cost(found)) == ("approximate" in cost_source(found)) == bool(whose)
    assert whose in cost_source(found)
    assert not cost(Price(1, 1), price_id, model).estimate


def test_an_unknown_cost_is_not_zero():
    assert cost(None, "openai", model="no-such-model") is None
    assert cost(None, "groq") is None
    assert cost() is None
    assert formatting.usd(0.0000123) == "$0.000012"


def test_cost_uses_billed_counts_and_marks_estimates():
    assert cost(Price(1, 0), billed_input_tokens=8).usd == pytest.approx(8e-6)
    uncounted = cost(Price(0, 1), output_tokens=None)
    assert (uncounted.usd, uncounted.estimate) == (pytest.approx(1e-4), True)


def test_a_price_set_in_the_terminal_reaches_the_result(serve, capsys):
    lane = serve(chat.reply("a", "b")).lane()
    assert main(["price", lane, "2", "8"]) == 0
    assert main(["price", lane, "-1", "8"]) == main(["price", lane, "nan", "1"]) == 2
    capsys.readouterr()
    assert main(["race", "hi", "--lane", lane, "--json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)["lanes"]
    assert (result["cost_usd"], result["cost_source"]) == (pytest.approx(26e-6), "own")
