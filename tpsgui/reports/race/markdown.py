"""The standings as Markdown, to paste into an issue or a chat."""

import re
from datetime import datetime
from pathlib import Path

from tpsgui.measure.explanations import warning_title
from tpsgui.measure.failures import failure_title
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import Progress, Snapshot, snapshots
from tpsgui.measure.standings import DEFAULT_ANSWER_TOKENS
from tpsgui.measure.wording import marked, printable
from tpsgui.reports.formats import OnProgress
from tpsgui.reports.race.choices import window_choices
from tpsgui.reports.race.standings import figure_titles, ranked_rows

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$!]|:(?=//)|(?<=www)\.")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _name(lane: Snapshot) -> str:
    """Without the address, as these tables get pasted in public."""
    label, base_url = lane.timeline.label, lane.timeline.lane.base_url
    return label.replace(f"@{base_url}", "") if base_url else label


def _notes(lane: Snapshot) -> str:
    end = lane.tally.end
    failure = [failure_title(end)] if end and end.status == "error" else []
    return ", ".join([*failure, *map(warning_title, lane.figures.warnings)])


def standings_markdown(record: RaceRecord, answer_tokens: int = DEFAULT_ANSWER_TOKENS) -> str:
    lanes = snapshots([Progress(timeline) for timeline in record.lanes])
    titles = figure_titles(answer_tokens)
    rows = [["Rank", "Lane", *titles, "Notes"], ["--:", ":--", *["--:"] * len(titles), ":--"]]
    for rank, lane, figures in ranked_rows(lanes, answer_tokens):
        name = marked(_name(lane), lane.timeline.simulated)
        rows.append([*map(_escaped, (rank, name, *figures, _notes(lane)))])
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
    path.write_text(standings_markdown(record, window_choices().answer_tokens), encoding="utf-8")
