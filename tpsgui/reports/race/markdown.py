"""The standings as Markdown, to paste into an issue or a chat."""

import re
from datetime import datetime
from pathlib import Path

from tpsgui.measure import formatting
from tpsgui.measure.explanations import failure_title, warning_title
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import Progress, Snapshot, snapshots
from tpsgui.measure.standings import DEFAULT_ANSWER_TOKENS, Standing, standings
from tpsgui.reports.formats import OnProgress

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$!]|:(?=//)|(?<=www)\.")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(_CONTROL_CHARACTERS.sub(" ", text).split()))


def _name(lane: Snapshot) -> str:
    """Without the address, as these tables get pasted in public."""
    label, base_url = lane.timeline.label, lane.timeline.lane.base_url
    return label.replace(f"@{base_url}", "") if base_url else label


def _cells(lane: Snapshot, standing: Standing) -> list[str]:
    figures, end = lane.figures, lane.tally.end
    notes = [failure_title(end)] if end and end.status == "error" else []
    unranked = "unranked" if lane.tally.succeeded else lane.state.value.lower()
    return [
        str(standing.rank or formatting.DASH),
        _escaped(_name(lane)) + (" (simulated)" if lane.timeline.simulated else ""),
        formatting.duration(figures.ttft_s),
        formatting.duration(figures.first_answer_s),
        lane.speed_text,
        lane.tokens_text,
        formatting.duration(figures.total_s),
        _escaped(formatting.cost(lane.timeline.cost)),
        formatting.duration(standing.time_s, figures.standard_is_estimate)
        if standing.rank
        else unranked,
        _escaped(", ".join([*notes, *map(warning_title, figures.warnings)])),
    ]


def standings_markdown(record: RaceRecord, answer_tokens: int = DEFAULT_ANSWER_TOKENS) -> str:
    lanes = snapshots([Progress(timeline) for timeline in record.lanes])
    figures = ("First token", "First answer", "Tokens/s", "Tokens", "Total", "Cost")
    rows = [
        ["Rank", "Lane", *figures, f"{answer_tokens:,} tokens take", "Notes"],
        ["--:", ":--", *["--:"] * (len(figures) + 1), ":--"],
        *(
            _cells(lanes[standing.lane_index], standing)
            for standing in standings([lane.figures for lane in lanes], answer_tokens)
        ),
    ]
    context = (
        f"{datetime.fromisoformat(record.created_at):%Y-%m-%d %H:%M} {record.time_zone}",
        record.location,
        "one lane at a time" if record.one_at_a_time else "",
        f"tpsgui {record.app_version}",
    )
    table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
    footer = _escaped(" · ".join(filter(None, context)))
    return f"### {_escaped(record.name)}\n\n{table}\n\n{footer}\n"


def write(record: RaceRecord, path: Path, progress: OnProgress) -> None:
    path.write_text(standings_markdown(record), encoding="utf-8")
