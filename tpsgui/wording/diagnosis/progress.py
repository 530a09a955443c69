"""What a diagnosis says before it starts, and while it runs."""

from collections.abc import Iterator

from tpsgui.diagnosis.probes import MOST_AT_ONCE, wait_s
from tpsgui.diagnosis.schedule import ROUNDS, DiagnosisForecast
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample
from tpsgui.text.formatting import rough_duration, usd
from tpsgui.text.phrases import listed
from tpsgui.wording.chart import Axis, Chart, Colour, LegendEntry, Series

_STAGES: dict[str, tuple[Colour, tuple[Probe, ...]]] = {
    "Your request": (0, (Probe.OWN,)),
    "Shorter and longer prompts": (1, (Probe.SHORT, Probe.MEDIUM, Probe.LONG)),
    "An exact repeat": (3, (Probe.REPEAT,)),
    "Several at once": (4, (Probe.CROWD,)),
    "All lanes together": (2, (Probe.TOGETHER,)),
}


def forecast_facts(forecast: DiagnosisForecast) -> dict[str, str]:
    cost = "unknown" if forecast.likely_usd is None else f"about {usd(forecast.likely_usd)}"
    if forecast.most_usd is not None:
        bound = "capped at" if forecast.most_usd == forecast.cap_usd else "at most"
        cost += f", {bound} {usd(forecast.most_usd)}"
    return {
        "Requests": f"about {forecast.requests}, at most {forecast.most_requests}",
        "Time": f"about {rough_duration(forecast.duration_s)}",
        "Cost": "no charge for tokens" if forecast.is_free else cost,
    }


def forecast_notes(forecast: DiagnosisForecast) -> Iterator[str]:
    yield (
        f"{'Each lane in turn' if forecast.lanes > 1 else 'The lane'} gets your request up to "
        f"{ROUNDS[Probe.OWN]} times, then prompts of up to {forecast.long_prompt_tokens:,} tokens "
        f"with short replies, then up to {MOST_AT_ONCE} short requests at once. Other users of "
        "the server may notice that."
    )
    if forecast.unpriced:
        yield f"No price is known for {listed(forecast.unpriced)}, so the cost cannot be capped."
    elif forecast.most_usd is None and not forecast.is_free:
        yield "Your request has no token limit, so only a spending cap would bound the cost."
    if forecast.cap_usd and forecast.cap_usd < (forecast.proposed_cap_usd or 0):
        yield f"The cap may stop it early. {usd(forecast.proposed_cap_usd)} should finish it."


def probing_sentence(name: str, probe: Probe, at_once: int) -> str:
    if probe is Probe.TOGETHER:
        return "Sending to all lanes together"
    if probe is Probe.OWN:
        return f"Timing your request on {name}"
    if probe is Probe.CROWD:
        load = "a short request alone" if at_once == 1 else f"{at_once} requests at once"
        return f"Sending {load} to {name}"
    return f"Trying shorter and longer prompts on {name}"


def waits_chart(samples: list[Sample], expected: int) -> Chart:
    """Every request so far, in the order that they ended."""
    series, legend = [], []
    for name, (colour, probes) in _STAGES.items():
        numbered = (each for each in enumerate(samples, 1) if each[1].case in probes)
        if points := [(n, wait_s(each)) for n, each in numbered if not each.error]:
            series.append(Series(colour, points, style="dots", weight=1.6, hover_name=name))
            legend.append(LegendEntry(name, colour, shape="dot"))
    requests = Axis(unit="requests", form="whole", high=max(expected, len(samples)) + 1)
    title = "Each request's wait for its first token"
    return Chart("probes", title, requests, Axis(unit="s"), series, legend=legend)
