"""`tpsgui inspect`: what the window's inspector shows."""

import argparse
import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from tpsgui.cli.lane_flags import options_from
from tpsgui.cli.output import console, filled_table, say
from tpsgui.measure.timeline import Timeline
from tpsgui.model.round import Round
from tpsgui.racing.snapshot import LaneProgress, Snapshot, snapshots
from tpsgui.run.prompts import check_prompt_kept
from tpsgui.run.services import Services
from tpsgui.store.history import History
from tpsgui.system.errors import UserError
from tpsgui.text.failures import failure_message
from tpsgui.text.phrases import marked, printable
from tpsgui.wording import facts
from tpsgui.wording.explanations import warning_sentences
from tpsgui.wording.lane_text import state_words


def run(arguments: argparse.Namespace) -> int:
    history = History(say)
    if arguments.id is None and not (races := history.races()):
        raise UserError("No races are saved yet.")
    saved = history.open(races[0].id if arguments.id is None else arguments.id)
    if arguments.request is None and saved.kind != "race":
        numbers = " Its CSV and `history show --json` give their numbers."
        numbers = numbers if saved.kind == "benchmark" else ""
        raise UserError(
            f"That is a {saved.kind}. Name one of its requests with --request N, from 1 to "
            f"{saved.request_count:,}.{numbers}"
        )
    if arguments.request is None:
        record = saved.race()
    else:
        record = Round.of(saved.run, [saved.outcome(arguments.request)])
    if arguments.curl:
        asyncio.run(_print_curl(record, arguments))
        return 0
    for name, step in _named_steps(record.lanes):
        name += f", request {arguments.request:,}" if arguments.request else ""
        _print_lane(name, snapshots([LaneProgress(step)])[0], arguments.events)
    return 0


def _named_steps(lanes: Iterable[Timeline]) -> Iterator[tuple[str, Timeline]]:
    for lane in lanes:
        name = marked(lane.label, lane.simulated)
        for number, step in enumerate(lane.steps, start=1):
            yield f"{name}, step {number}" if lane.prompt.max_steps else name, step.alone


def _print_rows(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    console().print(filled_table(titles, rows))
    print()


def _print_lane(name: str, lane: Snapshot, with_events: bool) -> None:
    print(printable(f"── {name}: {state_words(lane)} ──"))
    failure = failure_message(lane.tally.end)
    for trouble in filter(None, (failure, *warning_sentences(lane.figures.warnings, lane.tally))):
        print(printable(trouble))
    _print_rows(("Reply", ""), facts.reply_facts(lane))
    _print_rows(("Timings", ">Ours", ">Server's"), facts.timings(lane))
    print(facts.gap_summary(lane), end="\n\n")
    _print_rows(("Response headers", ""), facts.header_rows(lane))
    if with_events:
        events = lane.timeline.events
        _print_rows(facts.EVENT_TITLES, (facts.event_row(events, n) for n in range(len(events))))


async def _print_curl(record: Round, arguments: argparse.Namespace) -> None:
    check_prompt_kept(record)
    if not (real := [timeline for timeline in record.lanes if not timeline.simulated]):
        raise UserError("Its lanes are all simulated, and the demo server ends with its race.")
    options = options_from(arguments, [timeline.lane for timeline in real])
    with closing(Services(say)) as services:
        for name, timeline in _named_steps(real):
            provider = services.catalog.for_lane(timeline.lane)
            keyed = arguments.key_env or provider.needs_key or services.keys.source(provider)
            advice = " It has no key header. If the race sent a key, add --key-env NAME."
            say(f"The request of {name}.{'' if keyed else advice}")
            print(printable(await services.curl(timeline, options)), end="\n\n")
