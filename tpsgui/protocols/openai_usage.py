"""Counts and costs in the usage reports of OpenAI's protocols, and of servers that copy them."""

from typing import Any

from tpsgui.protocols.fields import Json, at, count_at, first_count, number_at

_XAI_TICKS_PER_USD = 1e10
MEANINGLESS_GAP_TOKENS = 16  # real totals are often a few tokens off


def reported_cost_usd(usage: Json) -> float | None:
    if (ticks := number_at(usage, "cost_in_usd_ticks")) is not None:
        return ticks / _XAI_TICKS_PER_USD
    places = (("cost",), ("cost", "total_cost"), ("estimated_cost",))
    cost = next((cost for path in places if (cost := number_at(usage, *path)) is not None), None)
    if at(usage, "is_byok") is True:  # OpenRouter's own fee; the upstream bills the user's key
        upstream = number_at(usage, "cost_details", "upstream_inference_cost")
        return None if upstream is None else number_at(upstream + (cost or 0))
    return cost


def usage_counts(usage: Json) -> dict[str, Any]:
    """The fields of a `Usage` event. The total fills in whatever the parts leave out."""

    def count(*paths: str) -> int | None:
        found = [count_at(usage, *path.split(".")) for path in paths]
        return first_count(*filter(None, found), *found)

    prompt, output = (
        count("prompt_tokens", "input_tokens"),
        count("completion_tokens", "output_tokens"),
    )
    reasoning = count(
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "reasoning_tokens",
    )
    cached = count(
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        *("prompt_cache_hit_tokens", "cached_tokens", "cache_read_input_tokens"),
    )
    written = count(
        "prompt_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens",
        "prompt_tokens_details.cache_creation_input_tokens",  # Alibaba
        "cache_creation_input_tokens",
    )
    from_cache = (cached or 0) + (written or 0)
    gap = (count("total_tokens") or 0) - (prompt or 0) - (output or 0)
    if gap > 0 and output and not prompt:  # reasoning, if counted apart, is more than the output
        apart = reasoning if reasoning and output < reasoning < gap else 0
        prompt, output = gap - apart, output + apart
    elif gap > 0 and prompt and not output:
        output = gap
    elif prompt and output and gap > 0:
        if gap == reasoning or (reasoning and reasoning > output):  # as at xAI
            output += min(gap, reasoning or 0)
        elif gap == from_cache:
            prompt += gap
        elif gap > MEANINGLESS_GAP_TOKENS and not reasoning and gap != count("citation_tokens"):
            output, reasoning = output + gap, gap  # as Gemini's thinking is, through gateways
    if prompt is not None and from_cache > prompt:
        prompt += from_cache
    return {
        "input_tokens": count_at(prompt),
        "output_tokens": count_at(output),
        "reasoning_tokens": reasoning,
        "cached_tokens": cached,
        "cache_write_tokens": written,
        "cost_usd": reported_cost_usd(usage),
    }
