import pytest

from tpsgui.measure.timeline import Prompt
from tpsgui.protocols.base import Call, Quirks
from tpsgui.protocols.registry import PROTOCOLS


def body(name, **more):
    return (
        PROTOCOLS[name]
        .request(Call("http://127.0.0.1:1", "m", Prompt("Hi", max_tokens=70), **more))
        .body
    )


@pytest.mark.parametrize("name", PROTOCOLS)
def test_each_protocol_finds_the_limit_that_it_sent(name):
    assert PROTOCOLS[name].most_output_tokens(body(name)) == 70
    assert PROTOCOLS[name].most_output_tokens({}) is None


def test_a_renamed_limit_counts_once_for_each_reply():
    renamed = body("openai-chat", quirks=Quirks(limit_field="max_completion_tokens"))
    assert PROTOCOLS["openai-chat"].most_output_tokens(renamed | {"n": 3}) == 210
