"""The standings as Markdown, to paste into an issue or a chat."""

import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from tpsgui.measure.figures import Unit
from tpsgui.model.names import timeline_names
from tpsgui.model.round import Round
from tpsgui.racing.snapshot import LaneProgress, snapshots
from tpsgui.racing.standings import DEFAULT_ANSWER_TOKENS
from tpsgui.reports.formats import OnProgress
from tpsgui.reports.race.choices import window_choices
from tpsgui.reports.race.standings import Group, StandingsRow, ranked_groups
from tpsgui.text.failures import failure_title
from tpsgui.text.phrases import marked, printable
from tpsgui.wording.explanations import warning_title

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#$!]|:(?=//)|(?<=www)\.")


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(text.split())))


def _notes(row: StandingsRow) -> str:
    end = row.lane.tally.end
    failure = [failure_title(end)] if end and end.status == "error" else []
    return ", ".join([*failure, *map(warning_title, row.lane.figures.warnings), *row.notes])


def _table(group: Group, names: Sequence[str]) -> str:
    titles = group.figure_titles
    lines = [["Rank", "Lane", *titles, "Notes"], ["--:", ":--", *["--:"] * len(titles), ":--"]]
    for row in group.rows:
        name = marked(names[row.lane_index], row.lane.timeline.simulated)
        lines.append([*map(_escaped, (row.rank, name, *row.figures, _notes(row)))])
    heading = f"{group.heading}:\n\n" if group.heading else ""
    return heading + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def standings_markdown(
    record: Round, length: int = DEFAULT_ANSWER_TOKENS, unit: Unit = "standard_tokens"
) -> str:
    lanes = snapshots([LaneProgress(timeline) for timeline in record.lanes], unit)
    context = (
        f"{datetime.fromisoformat(record.run.created_at):%Y-%m-%d %H:%M} {record.run.time_zone}",
        record.run.location,
        "one lane at a time" if record.run.plan.one_at_a_time else "",
        f"tpsgui {record.run.app_version}",
    )
    names = timeline_names(record.lanes, with_addresses=False)  # these get pasted in public
    table = "\n\n".join(_table(group, names) for group in ranked_groups(lanes, length))
    footer = _escaped(" · ".join(filter(None, context)))
    return f"### {_escaped(record.name)}\n\n{table}\n\n{footer}\n"


def write(record: Round, path: Path, progress: OnProgress) -> None:
    choices = window_choices()
    path.write_text(
        standings_markdown(record, choices.answer_tokens, choices.unit), encoding="utf-8"
    )
