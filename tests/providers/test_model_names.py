import pytest

from tests.support import timelines
from tpsgui.measure.events import Detail
from tpsgui.measure.timeline import Lane
from tpsgui.providers.model_names import compare_models, other_models, parse_model
from tpsgui.racing.snapshot import LaneProgress, snapshots
from tpsgui.wording.lane_text import lane_warnings

SPELLINGS = [
    """llama-3.3-70b Llama3.3:70B accounts/fireworks/models/llama-v3p3-70b-instruct
    meta-llama/Llama-3.3-70B-Instruct-Turbo us.meta.llama3-3-70b-instruct-v1:0
    llama-3.3-70b-versatile databricks-meta-llama-3-3-70b-instruct Meta-Llama-3_3-70B-Instruct
    llama3.3:70b-instruct-q4_K_M meta-llama/llama-3.3-70b-instruct:free
    C:\\models\\Llama-3.3-70B-Instruct-Q4_K_M.gguf @cf/meta/llama-3.3-70b-instruct-fp8-fast
    /hub/models--meta-llama--Llama-3.3-70B-Instruct/snapshots/6f6073b4""",
    "gpt-oss-120b gpt-oss:120b openai.gpt-oss-120b-1:0 openai/gpt-oss-120b-maas gpt-oss:120b-cloud",
    "claude-sonnet-4-0 claude-4-sonnet claude-sonnet-4@20250514 anthropic/claude-sonnet-4",
    "claude-3-5-haiku-latest anthropic.claude-3-5-haiku-20241022-v1:0 claude-3.5-haiku",
    "gpt-4o gpt-4o-2024-08-06 gpt-4o-2024-11-20 openai/gpt-4o",
    "gpt-3.5-turbo gpt-35-turbo gpt-3.5-turbo-0125",
    "deepseek-r1 deepseek.r1-v1:0 deepseek-ai/DeepSeek-R1-0528",
    "kimi-k2.5 kimi-k2p5 moonshotai.kimi-k2.5",
    "llama-4-maverick meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8",
    "qwen3-0.6b qwen3:0.6b qwen-3-0-6b Qwen/Qwen3-0.6B-GPTQ-Int8",
    "mistral.mistral-7b-instruct-v0:2 mistralai/Mistral-7B-Instruct-v0.2",
    "my-own-model My_Own_Model:latest",
]


@pytest.mark.parametrize("names", SPELLINGS)
def test_spellings_of_one_model_are_the_same(names):
    pairs = [(one, other) for one in names.split() for other in names.split()]
    assert [pair for pair in pairs if compare_models(*pair) != "same"] == []


@pytest.mark.parametrize(
    ("one", "other", "answer"),
    [
        ("Llama 3.3 70B", "llama-v3p3-70b-instruct", "same"),
        ("gpt-5", "gpt-5.1", "different"),
        ("gpt-4", "gpt-4o", "different"),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", "different"),
        ("gpt-4o", "o3", "different"),
        ("claude-sonnet-4", "claude-sonnet-4-5", "different"),
        ("claude-sonnet-4-5", "claude-haiku-4-5", "different"),
        ("llama3-70b-8192", "llama-3.1-70b", "different"),
        ("llama-3.1-8b", "llama-3.1-70b", "different"),
        ("llama-3-8b", "llama-guard-3-8b", "different"),
        ("llama-3.1-8b-instruct", "meta-llama/Llama-3.1-8B", "different"),
        ("qwen3-8b-base", "qwen3-8b-instruct", "different"),
        ("qwen2.5-72b-instruct", "qwen2.5-vl-72b-instruct", "different"),
        ("gpt-oss-20b", "gpt-oss-safeguard-20b", "different"),
        ("glm-4.5", "glm-4.5v", "different"),
        ("kimi-k2", "kimi-k2-thinking", "different"),
        ("command-a", "command-r", "different"),
        ("deepseek-r1", "deepseek-r1-distill-llama-70b", "different"),
        ("gemini-flash-latest", "gemini-2.5-flash-lite", "different"),
        ("mistral-large-latest", "mistral-large-2411", "unknown"),
        ("mistral-small-2506", "mistral-small-2603", "unknown"),
        ("deepseek-chat", "deepseek-v4-flash", "unknown"),
        ("gpt-5.6", "gpt-5.6-sol", "unknown"),
        ("gpt-5", "gpt-5-chat", "unknown"),
        ("llama3.1", "llama-3.1-8b", "unknown"),
        ("phi3:3.8b", "phi-3-mini", "unknown"),
        ("prod-2", "gpt-4o", "unknown"),
        ("", "", "unknown"),
    ],
)
def test_two_names_compare_alike_in_either_order(one, other, answer):
    assert compare_models(one, other) == compare_models(other, one) == answer


@pytest.mark.parametrize(
    ("name", "variant", "is_quantised"),
    [
        ("openai/gpt-oss-120b", "", False),
        ("accounts/a/models/gpt-oss-120b-fp4", "fp4", True),
        ("llama3.3:70b-instruct-q4_K_M", "q4_k_m", True),
        ("Qwen3-235B-A22B-Instruct-2507-FP8", "2507 fp8", True),
        ("gpt-4o-2024-08-06", "2024-08-06", False),
    ],
)
def test_a_copy_shows_its_variant(name, variant, is_quantised):
    assert (parse_model(name).variant, parse_model(name).is_quantised) == (variant, is_quantised)


@pytest.mark.parametrize(
    ("asked", "returned", "others"),
    [
        ("gpt-4o", "gpt-4o-2024-08-06 gpt-4o-2024-11-20 gpt-4o", ""),
        ("gemini-flash-latest", "gemini-2.5-flash-preview-09-2025", ""),
        ("default", "/models/Qwen3-8B-Q4_K_M.gguf", ""),
        ("llama-3.3-70b", "llama-3.3-70b replica-a replica-b", ""),
        ("openrouter/auto", "gpt-4o claude-opus-4", ""),
        ("gpt-4o", "gpt-4o gpt-4o-mini-2024-07-18", "gpt-4o-mini-2024-07-18"),
        ("llama-3.3-70b", "qwen-70b", "qwen-70b"),
        ("", "llama-3.3-70b llama-3.3-70b llama-3.1-8b", "llama-3.1-8b"),
        ("gpt-4o", "", ""),
    ],
)
def test_only_a_name_shown_to_differ_is_another_model(asked, returned, others):
    assert other_models(asked, returned.split()) == set(others.split())


@pytest.mark.parametrize(
    ("provider", "returned", "is_warned"),
    [
        ("groq", "llama-3.1-8b", True),
        ("groq", "meta-llama/Llama-3.3-70B-Instruct-FP8", False),
        ("groq", "prod-7", False),
        ("azure", "gpt-4o", False),
    ],
)
def test_a_race_warns_of_a_reply_from_another_model(provider, returned, is_warned):
    timeline = timelines.timeline(Detail(0.1, returned), timelines.stream(0.2, 50, 50))
    timeline.lane = Lane(provider, "llama-v3p3-70b")
    (lane,) = snapshots([LaneProgress(timeline)])
    assert ("Another model" in lane_warnings(lane)) == is_warned
