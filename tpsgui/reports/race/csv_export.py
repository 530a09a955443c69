"""A row for each lane, for spreadsheets. Columns may be added at the end, and never removed."""

from pathlib import Path

import msgspec

from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.task import task_of
from tpsgui.model.round import Round
from tpsgui.racing.standings import DEFAULT_ANSWER_TOKENS, standings, task_standings
from tpsgui.reports.formats import OnProgress
from tpsgui.reports.request_json import result_of
from tpsgui.reports.spreadsheets import write_csv

_FIGURES = (
    *("connect_s", "ttft_s", "first_answer_s", "total_s", "tokens_per_s", "standard_tokens_per_s"),
    *("standard_tokens_estimated", "words_per_s", "characters_per_s", "end_to_end_tokens_per_s"),
    *("longest_stall_s", "input_tokens", "output_tokens", "reasoning_tokens", "cost_usd"),
    *("cost_source", "cost_estimated", "returned_model", "upstream", "started_at", "error_kind"),
    "error",
)


def _rows(record: Round) -> list[dict[str, object]]:
    figures = [figures_of(Tally.of(lane)) for lane in record.lanes]
    tasks = [task_of(lane) for lane in record.lanes]
    order = task_standings(tasks) if any(tasks) else standings(figures, DEFAULT_ANSWER_TOKENS)
    places = {place.lane_index: place for place in order}
    rows = []
    for index, timeline in enumerate(record.lanes):
        lane, result, place = timeline.lane, result_of(timeline), places[index]
        rows.append(
            {
                **{name: result[name] for name in ("lane", "simulated", "status")},
                "rank": place.rank,
                f"time_for_{DEFAULT_ANSWER_TOKENS}_tokens_s": place.time_s
                if place.rank and not place.is_task
                else None,
                **{name: result[name] for name in _FIGURES},
                "tokens_per_s_estimated": figures[index].rate_is_estimate,
                "output_tokens_estimated": figures[index].count_is_estimate,
                "warnings": " ".join(result["warnings"]),
                "provider": lane.provider,
                "model": lane.sent_model,
                "endpoint": timeline.endpoint,
                "effort": lane.effort,
                "max_tokens": timeline.prompt.max_tokens,
                "temperature": timeline.prompt.temperature,
                "extra": msgspec.json.encode(lane.extra).decode() if lane.extra else "",
                "note": lane.note,
                "race_id": record.id,
                "race": record.name,
                "created_at": record.run.created_at,
                "location": record.run.location,
                "one_at_a_time": record.run.plan.one_at_a_time,
                "app_version": record.run.app_version,
                "prompt": timeline.first_step.prompt.text,
                "answer": result["answer"],
                "steps": len(timeline.steps),
                **{name: result.get(name) for name in ("task_s", "task_status", "task_cost_usd")},
            }
        )
    return rows


def write(record: Round, path: Path, progress: OnProgress) -> None:
    rows = _rows(record)
    write_csv(path, rows[0], (row.values() for row in rows))
