from contextlib import closing

import pytest

from tests.support.racing import run
from tpsgui.measure.timeline import Prompt
from tpsgui.race.entries import check_prompt
from tpsgui.race.racer import Racer
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES


async def test_the_demo_needs_no_vocabulary_and_no_providers_file(home, monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    home.mkdir()
    (home / "providers.json").write_text('{"version": 99}')
    with closing(Racer(print)) as racer:
        prompt = Prompt("hi", max_tokens=50)
        (result,) = await run(racer, "demo/thinker:ttft=0,tps=500,think=30", prompt=prompt)
    assert (result["status"], result["output_tokens"], result["reasoning_tokens"]) == ("ok", 50, 30)
    assert result["simulated"] and result["standard_tokens_estimated"]
    assert "hit_token_limit" in result["warnings"]


def test_bad_prompts_name_their_fault():
    faults = {
        "empty": Prompt(" \n"),
        "UTF-8": Prompt("\udcff"),
        "16 MB": Prompt("x" * MAX_PROMPT_BYTES, system="x"),
        "token limit": Prompt("x", max_tokens=0),
        "temperature": Prompt("x", temperature=float("nan")),
    }
    for fault, prompt in faults.items():
        with pytest.raises(UserError, match=fault):
            check_prompt(prompt)
