"""A diagnosis as plain text, for the terminal or a ticket. It holds no prompt and no reply."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from tpsgui.diagnosis.findings import DiagnosisFindings
from tpsgui.text.formatting import duration
from tpsgui.text.phrases import marked, printable
from tpsgui.wording.chart import BarRow
from tpsgui.wording.diagnosis.page import LanePage, lane_pages, sharing_sentence

_FEWEST_CHARACTERS, _QUOTATION_CHARACTERS = 8, 24
"""A stretch this long that an error shares with the prompt is a quotation. So is a whole prompt."""


def ticket_text(found: DiagnosisFindings, earlier: DiagnosisFindings | None) -> str:
    run = found.run
    request = run.plan.workload.request
    prompt = request.all_text() if request else run.plan.workload.prompt
    lanes = [replace(e, error=e.error and _unquoted(e.error, prompt)) for e in found.lanes]
    pages = lane_pages(replace(found, lanes=lanes), earlier)
    blocks = [
        "\n".join(_lines(page, planned.lane))
        for page, planned in zip(pages, run.plan.plan_lanes, strict=True)
    ]
    when = datetime.fromisoformat(run.created_at).isoformat(" ", "minutes")
    where = f" from {run.location}" if run.location else ""
    ending = f"{pages[0].extent}, {when}{where}. tpsgui {run.app_version}, diagnosis {run.id[:8]}."
    return printable("\n\n".join(filter(None, [*blocks, sharing_sentence(found), ending])))


def _unquoted(error: str, prompt: str) -> str:
    """Some servers repeat the request that they refuse."""
    size = max(_FEWEST_CHARACTERS, min(_QUOTATION_CHARACTERS, len(prompt)))
    starts = [n for n in range(len(error) - size + 1) if error[n : n + size] in prompt]
    quoted = {n for start in starts for n in range(start, start + size)}
    stretches = groupby(range(len(error)), quoted.__contains__)
    return "".join("…" if hide else "".join(error[n] for n in ns) for hide, ns in stretches)


def _lines(page: LanePage, spelling: str) -> Iterator[str]:
    yield f"Why is it slow? {marked(page.name, page.simulated)}"
    if spelling != page.name:
        yield f"Lane: {spelling}"
    yield from ("", f"{page.headline}.", page.subline)
    if page.failure:
        yield page.failure[1]
    if page.change:
        yield page.change
    if (chart := page.time_chart) and isinstance(now := chart.rows[-1], BarRow):
        yield from ("", f"{chart.title} ({chart.note.lower()}):")
        yield from (f"  {duration(part.amount):>8}  {part.name}" for part in now.parts)
    for number, card in enumerate(page.cards, 1):
        words = card.words
        yield from ("", f"{number}. {words.title}", f"   Measured: {words.evidence}")
        if words.suspicion:
            yield f"   Suspected: {words.suspicion}"
        yield f"   Remedy: {words.remedy}"
    lists = {"Ruled out": page.ruled_out, "Could not be checked": page.unchecked}
    briefs = {title: "; ".join(each.brief for each in found) for title, found in lists.items()}
    if ending := [f"{title}: {text}." for title, text in briefs.items() if text]:
        yield from ("", *ending)
    yield from page.notes
