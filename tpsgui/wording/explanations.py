"""What each figure and warning means, in words for people."""

from collections.abc import Iterable

from tpsgui.measure.delays import load_s
from tpsgui.measure.figures import Unit, figures_of
from tpsgui.measure.lumps import lump_gap_s, lumps_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Cost
from tpsgui.text.formatting import duration

FIGURES = {
    "connect_s": "Setting up the connection: DNS, TCP, TLS and any proxy. It is not part of any "
    "other figure.",
    "ttft_s": "Time to first token: from sending the request to the first text, reasoning "
    "included. Under 0.5 s feels instant, up to 1 s acceptable, over 2 s sluggish.",
    "first_answer_s": "From sending the request to the first text of the answer itself.",
    "total_s": "From sending the request to the last text.",
    "output_tokens": "All generated tokens, reasoning included, by the provider's count. ≈ means "
    "that the count is estimated from the text.",
    "amount": "The text that has arrived, reasoning included, counted in the same way for every "
    "lane. Reasoning that the provider did not send is not in it.",
    "task_s": (
        "The total times of all the agent's steps, added up. Time spent connecting, or waiting for "
        "you to type a tool's result, is left out. Only a lane that ends with an answer is "
        "ranked."
    ),
    "waiting_s": "The waits for the first token of each step, added up.",
    "call_done_s": "From sending the request until the tool call was complete. Some providers "
    "stream a call and some send it whole, so calls are compared by this time, and not with prose.",
    "finish": "The time left: the tokens still expected, divided by the recent speed. The true "
    "time should fall within the range 4 times out of 5.",
    "phases": "Time spent waiting (grey), thinking (pale) and answering (solid), on a scale "
    "shared by all lanes.",
    "standing": "How long this lane would take for an answer of this length, projected from its "
    "time to the first answer and its answering speed, in the unit shown. A "
    "lane cannot win by saying less. ≈ means that the lane wrote under half of this length, or is "
    "still writing.",
}

UNITS: dict[Unit, tuple[str, str]] = {
    "tokens": (
        "tokens/s",
        "Tokens a second by the provider's own count, from the first piece of text to the last. "
        "Tokens differ in size between models, so use standard tokens to compare them.",
    ),
    "standard_tokens": (
        "std tokens/s",
        "Standard tokens a second: every lane's text counted with one vocabulary, o200k_base, so "
        "that different models can be compared.",
    ),
    "words": ("words/s", "Words a second. A Chinese or Japanese character counts as a word."),
    "characters": ("chars/s", "Characters a second, spaces included."),
}

AMOUNTS: dict[Unit, str] = {
    "tokens": "tokens",
    "standard_tokens": "tokens",
    "words": "words",
    "characters": "chars",
}
"""What follows a number. `UNIT_NAMES` is for sentences."""

UNIT_NAMES: dict[Unit, str] = {
    "tokens": "each provider's own tokens",
    "standard_tokens": "standard tokens",
    "words": "words",
    "characters": "characters",
}

WARNINGS = {
    "other_model": (
        "Another model",
        "The reply names another model than the one asked for, so its speed may not be comparable.",
    ),
    "prompt_truncated": (
        "Prompt truncated",
        "The server read only part of the prompt, so it did less work and may have missed the "
        "question. Raise its context length (num_ctx in Ollama), or shorten the prompt.",
    ),
    "cut_short": (
        "Cut short",
        "The server ended the reply at a length limit of its own, well below the one asked for. "
        "Check the server's context length and its limit on output tokens.",
    ),
    "limit_ignored": (
        "Limit ignored",
        "The answer ran well past the token limit, so it can cost more than forecast. The server "
        "may want the limit in another field: set that in the lane's extra JSON.",
    ),
    "effort_ignored": (
        "Thought anyway",
        "Thinking was turned off, but the model reasoned anyway, so these times include thinking. "
        "The model may have no way to turn it off, or may need a field in the lane's extra JSON.",
    ),
    "buffered": (
        "Buffered",
        "The text came in lumps, so its first word came late, and a few lumps give no speed. A "
        "proxy or content filter probably holds it back: turn buffering off.",
    ),
    "cold_start": (
        "Cold start",
        "The server had to load the model first, and the wait includes that. Race again to time it "
        "warm.",
    ),
    "too_short": (
        "Too short to time",
        "Under 20 tokens arrived, too few to measure a speed. Ask for a longer answer.",
    ),
    "count_mismatch": (
        "Count mismatch",
        "The provider's token count does not fit the text that it sent, probably because of "
        "reasoning that it did not report. Speed is estimated from the text; compare standard "
        "tokens.",
    ),
    "estimated_tokens": (
        "Estimated count",
        "The provider gave no usable count for this text, so its tokens are estimated. Compare "
        "standard tokens, words or characters.",
    ),
    "hidden_reasoning": (
        "Hidden reasoning",
        "The model reasoned, but sent only a summary of its reasoning or none of it. Speed covers "
        "the answer alone. A lower reasoning effort shortens the wait.",
    ),
    "hit_token_limit": (
        "Hit token limit",
        "The reply was cut off at the token limit. Raise the limit to see all of it.",
    ),
    "hit_ceiling": (
        "Cut by the cap",
        "tpsgui cut the reply to keep within the spending cap. It is not graded, and is not held "
        "against the lane. A higher cap or a token limit of your own allows longer replies.",
    ),
    "filtered": (
        "Filtered",
        "The model refused, or the provider's content filter ended the reply. Try another prompt.",
    ),
    "no_answer": (
        "No answer",
        "The reply had no answer, usually because reasoning used up the token limit. Raise the "
        "limit or lower the reasoning effort.",
    ),
    "cached_prompt": (
        "Cached prompt",
        "The provider had cached part of the prompt, which shortens the time to first token. "
        "Change how the prompt starts to measure without the cache.",
    ),
    "late_start": (
        "Late start",
        "This request left after the others, as it was slow to connect or had to be sent again. "
        "It is timed from its own start. Race again so that all lanes start together.",
    ),
    "client_lag": (
        "Client lag",
        "This computer was too busy, or asleep, to time all of the reply accurately. Close other "
        "programs and race again.",
    ),
    "light_load": (
        "Sent late",
        "This computer fell behind in sending, so the server met a lighter load than planned. "
        "Close other programs, or lower the load.",
    ),
    "wrong_upstream": (
        "Other upstream",
        "The router says that the request was served by a different upstream provider from the one "
        "this lane is pinned to. Check the upstream's name.",
    ),
    "sent_again": (
        "Sent again",
        "The server had closed an idle connection before the request reached it, so the request "
        "went again on a new one. Only that attempt was timed.",
    ),
    "redirected": (
        "Redirected",
        "The server sent the request on to another of its addresses, and the times include that "
        "detour. Correct the base URL to avoid it.",
    ),
    "adapted_request": (
        "Request adapted",
        "The server rejects part of the usual request, so the request was sent in another form, "
        "and only that attempt was timed. You need not do anything.",
    ),
}

RETENTION_NOTICE = "Providers may retain your prompts. Read their terms before you send secrets."

_COST_SOURCES = {
    "own": "at your own price",
    "stream": "as the provider reported it",
    "genai-prices": "at the list price in genai-prices",
}


def cost_source(cost: Cost | None) -> str:
    if cost and cost.stand_in_price:
        return f"at an approximate list price from genai-prices: {cost.stand_in_price}"
    return _COST_SOURCES[cost.source] if cost else "unknown: set a price in the lane's settings"


def warning_title(code: str) -> str:
    return WARNINGS.get(code, (code, ""))[0]


def _evidence(code: str, tally: Tally) -> list[str]:
    """The counts behind a warning, so that a vendor can check it."""
    usage, limit = tally.usage, tally.prompt.max_tokens
    if code == "prompt_truncated" and usage:
        sent = f"About {tally.prompt_tokens:,} tokens were sent"
        return [f"{sent}, and the server counted {usage.input_tokens:,}."]
    if code == "other_model":
        return [f"It says {tally.detail.model}."]
    if code == "cold_start":
        return [f"By its own clock, loading took {duration(load_s(tally))}."]
    if code in ("cut_short", "limit_ignored"):
        written = (usage and usage.output_tokens) or tally.text.total()
        return [f"The limit was {limit:,} tokens, and the reply has {written:,}."]
    return []


def warning_message(code: str, tally: Tally) -> str:
    if code == "hit_token_limit" and "cut_short" in figures_of(tally).warnings:
        return "The server applied a token limit of its own, so raising yours will not help."
    if code == "buffered" and tally.calls:
        return (
            "The tool call came whole, so it has no speed. Compare the time to the complete call."
        )
    if code == "buffered" and (gap_s := lump_gap_s(lumps := lumps_of(tally.text))):
        speed = "" if figures_of(tally).tokens_per_s else ", and there are too few for a speed"
        return (
            f"The text came in {len(lumps)} lumps, {duration(gap_s)} apart, so its first word came "
            f"late{speed}. A proxy or content filter probably holds it back: turn buffering off."
        )
    if code == "redirected":
        last = [notice for notice in tally.notices if notice.code == code][-1:]
        detours = [f"It left for {each.detail} after {duration(each.at_s)}." for each in last]
        return " ".join([WARNINGS[code][1], *detours])
    details = [notice.detail for notice in tally.notices if notice.code == code and notice.detail]
    return " ".join([WARNINGS.get(code, ("", code))[1], *details, *_evidence(code, tally)])


def warning_sentences(codes: Iterable[str], tally: Tally) -> list[str]:
    return [f"{warning_title(code)}. {warning_message(code, tally)}" for code in codes]
