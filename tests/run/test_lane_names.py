import pytest
from msgspec.structs import replace

from tpsgui.model.names import names_of
from tpsgui.providers.lanes import parse_lane


def named(*lanes, with_addresses=True):
    """Each lane is a spelling, or a spelling and its settings."""
    pairs = [(lane, {}) if isinstance(lane, str) else lane for lane in lanes]
    made = [replace(parse_lane(spec), **settings) for spec, settings in pairs]
    titles = ["" if lane.base_url else lane.provider.capitalize() for lane in made]
    return names_of(made, titles, with_addresses)


@pytest.mark.parametrize(
    ("lanes", "names"),
    [
        (["groq/llama-3.3-70b-versatile", "fire/a/llama-v3p3-70b-instruct"], ["Groq", "Fire"]),
        (["groq/openai/gpt-oss-20b", "groq/qwen/qwen3-32b"], ["gpt-oss-20b", "qwen3-32b"]),
        (["openai/gpt-5", "groq/qwen3-32b"], ["Openai · gpt-5", "Groq · qwen3-32b"]),
        (["groq/qwen3-32b"], ["Groq · qwen3-32b"]),
        (["acme/acme", "groq/qwen3-32b"], ["Acme", "Groq · qwen3-32b"]),
        (["groq/m", "groq/m"], ["Groq · m", "Groq · m #2"]),
        (["a/gpt-4o", "a/gpt-4o-2024-11-20"], ["gpt-4o", "gpt-4o-2024-11-20"]),
        (["a/x/qwen3-8b", "a/y/qwen3-8b"], ["x/qwen3-8b", "y/qwen3-8b"]),
        (["a/qwen3-8b", "a/qwen3-8b-fp4", "b/qwen3:8b"], ["A", "A · fp4", "B"]),
        ([("a/m", {"effort": "high"}), "a/m"], ["effort high", "default effort"]),
        ([("a/m", {"effort": "high"}), "a/m", "b/m"], ["A · effort high", "A", "B"]),
        ([("a/m", {"effort": "high"}), "b/m"], ["A", "B"]),
        ([("a/m", {"upstream": "groq"}), "a/m"], ["via groq", "any upstream"]),
        (
            [("a/m", {"extra": {"service_tier": tier, "n": 1}}) for tier in ("flex", "priority")],
            ["service tier flex", "service tier priority"],
        ),
        (
            [
                ("a/m", {"effort": e, "temperature": t})
                for e, t in (("low", 0), ("low", 1), ("max", 0))
            ],
            ["effort low · temperature 0", "effort low · temperature 1", "effort max"],
        ),
        ([("a/m", {"label": "Ours"}), "b/m"], ["Ours", "B"]),
        ([("a/m", {"label": "B"}), "b/m"], ["B", "B #2"]),
        (["chat/m@http://lab:1/v1", "ollama/m@http://lab:1"], ["chat", "ollama"]),
        (["chat/m@http://lab:1/v1", "chat/m@http://lab:2/v1"], ["lab:1", "lab:2"]),
        (["chat/big@http://lab:1/v1", "groq/qwen3-8b"], ["big", "Groq · qwen3-8b"]),
        (
            ["demo/slow-starter", "demo/slow-starter:tps=9"],
            ["Slow starter", "Slow starter · tps=9"],
        ),
        (["demo/sprinter", "a/m", "b/m"], ["Sprinter", "A", "B"]),
    ],
)
def test_lanes_are_named_by_what_differs(lanes, names):
    assert named(*lanes) == names


def test_an_audience_sees_no_address():
    lanes = ["chat/m@http://lab:1/a", "chat/m@http://lab:1/b", "chat/m@http://lab:2", "groq/m"]
    assert named(*lanes, with_addresses=False) == ["Server 1", "Server 1 #2", "Server 2", "Groq"]
