from contextlib import closing

import httpx
import pytest
import pytest_asyncio

from tests.support.racing import results, start
from tpsgui.measure.timeline import Prompt
from tpsgui.run.racer import Racer
from tpsgui.system.addresses import origin

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def racer():
    with closing(Racer(print)) as racer:
        yield racer


async def race_and_truths(racer, *changes, prompt=None):
    lanes = [f"demo/sprinter:ttft=50,tps=100,tokens=60,{change}" for change in changes]
    race = await start(racer, *lanes, prompt=prompt or Prompt("Go"))
    url = origin(await racer._demo.base_url()) + "/truth"
    return await results(race), httpx.delete(url, trust_env=False).json()


async def test_true_times_are_kept_only_on_request_and_told_once(racer):
    (_, logged), (truth,) = await race_and_truths(racer, "log=0", "log=1")
    assert truth["model"].endswith("log=1") and truth["prompt"] == "Go"
    assert 0.049 <= truth["ttft_s"] < truth["last_token_s"]
    assert truth["tokens_per_s"] == pytest.approx(59 / (truth["last_token_s"] - truth["ttft_s"]))
    assert logged["output_tokens"] == 60
    assert (await race_and_truths(racer, "log=0"))[1] == []


async def test_chunks_hidden_reasoning_and_bursts(racer):
    (plain, chunked, hidden, burst), _ = await race_and_truths(
        racer, "", "chunk=25", "hide=30", "burst=1"
    )
    assert plain["answer"] == chunked["answer"] == hidden["answer"] == burst["answer"]
    assert chunked["ttft_s"] > 0.25 and hidden["ttft_s"] > 0.34
    assert (hidden["output_tokens"], hidden["reasoning_tokens"]) == (90, 30)
    assert "buffered" in burst["warnings"]


@pytest.mark.parametrize(("limit", "cut_short"), [(59, True), (60, False)])
async def test_the_token_limit(racer, limit, cut_short):
    (result,), _ = await race_and_truths(racer, "tps=2000", prompt=Prompt("Go", max_tokens=limit))
    assert (result["output_tokens"], "hit_token_limit" in result["warnings"]) == (limit, cut_short)
