"""Servers' own timings under common names, in seconds, to show beside ours."""

from collections.abc import Mapping

from tpsgui.protocols.fields import Json, number_at, parse

_MS = 1e-3
_NS = 1e-9
_PHASES = {
    "queue_s": "queue_time",
    "prompt_s": "prompt_time",
    "generation_s": "completion_time",
    "total_s": "total_time",
}

# The object's path in an event, then for each of our names its field and the factor to seconds.
_SOURCES: list[tuple[tuple[str, ...], dict[str, tuple[str, float]]]] = [
    *(  # Groq in two places, and Cerebras
        (path, {name: (field, 1.0) for name, field in _PHASES.items()})
        for path in (("usage",), ("x_groq", "usage"), ("time_info",))
    ),
    (  # SambaNova
        ("usage",),
        {
            "ttft_s": ("time_to_first_token", 1),
            "total_s": ("total_latency", 1),
            "tokens_per_s": ("completion_tokens_after_first_per_sec", 1),
        },
    ),
    (  # GPUStack
        ("usage",),
        {"ttft_s": ("time_to_first_token_ms", _MS), "tokens_per_s": ("tokens_per_second", 1)},
    ),
    (  # Azure
        ("latency_checkpoint",),
        {
            "ttft_s": ("engine_ttft_ms", _MS),
            "inter_token_s": ("engine_tbt_ms", _MS),
            "total_s": ("engine_ttlt_ms", _MS),
        },
    ),
    (  # llama.cpp
        ("timings",),
        {
            "prompt_s": ("prompt_ms", _MS),
            "generation_s": ("predicted_ms", _MS),
            "tokens_per_s": ("predicted_per_second", 1),
        },
    ),
    (  # vLLM
        ("metrics",),
        {"ttft_s": ("time_to_first_token_ms", _MS), "generation_s": ("generation_time_ms", _MS)},
    ),
    (  # Fireworks
        ("perf_metrics",),
        {"ttft_s": ("server-time-to-first-token", 1), "total_s": ("server-processing-time", 1)},
    ),
    (("metrics",), {"total_s": ("latencyMs", _MS)}),  # Bedrock
]
_OLLAMA = {
    "load_s": "load_duration",
    "prompt_s": "prompt_eval_duration",
    "generation_s": "eval_duration",
    "total_s": "total_duration",
}
_HEADERS = {"ttft_s": "fireworks-server-time-to-first-token"}


def server_timings(body: Json) -> dict[str, float]:
    return {
        name: value * factor
        for path, fields in _SOURCES
        if body.get(path[0])
        for name, (field, factor) in fields.items()
        if (value := number_at(body, *path, field)) is not None
    }


def ollama_timings(body: Json) -> dict[str, float]:
    timings = {
        name: value * _NS
        for name, field in _OLLAMA.items()
        if (value := number_at(body, field)) is not None
    }
    generation_s, tokens = timings.get("generation_s"), number_at(body, "eval_count")
    if generation_s and tokens and (rate := number_at(tokens / generation_s)):
        timings["tokens_per_s"] = rate  # as `ollama run` reports it
    return timings


def header_timings(headers: Mapping[str, str]) -> dict[str, float]:
    return {
        name: value
        for name, header in _HEADERS.items()
        if header in headers and (value := number_at(parse(headers[header].encode()))) is not None
    }
