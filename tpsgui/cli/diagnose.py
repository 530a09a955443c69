"""`tpsgui diagnose`."""

import argparse
import asyncio
import signal
from contextlib import closing
from functools import partial

from tpsgui.bench.diagnosing.preparing import forecast_diagnosis, set_up_diagnosis
from tpsgui.bench.diagnosing.saved import earlier_findings, saved_findings
from tpsgui.bench.diagnosing.sending import Diagnosis
from tpsgui.bench.estimates import Estimates
from tpsgui.cli.consent import ask_about_prompt_keys, mention_retention, warn_before_sending
from tpsgui.cli.interrupts import EXIT_INTERRUPTED, handling
from tpsgui.cli.lane_flags import lanes_from, saved_run_options
from tpsgui.cli.output import print_json, say
from tpsgui.cli.prompt_flags import prompt_from
from tpsgui.diagnosis.changes import changes_between
from tpsgui.diagnosis.findings import DiagnosisFindings
from tpsgui.model.names import saved_names
from tpsgui.reports.diagnosis_json import diagnosis_json
from tpsgui.run.services import Services
from tpsgui.store.history import History
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.wording.diagnosis.progress import forecast_facts, forecast_notes, probing_sentence
from tpsgui.wording.diagnosis.ticket import ticket_text

_REFRESH_S = 0.2


def run(arguments: argparse.Namespace) -> int:
    services = Services(say)
    if (run_id := asyncio.run(_diagnose(services, arguments))) is None:
        return 0
    found = show_saved(services.history, services.history.open(run_id), arguments.json)
    if found.state == "interrupted":
        return EXIT_INTERRUPTED
    return 0 if found.state == "complete" and all(lane.checks for lane in found.lanes) else 1


def show_saved(history: History, saved: SavedRun, as_json: bool) -> DiagnosisFindings:
    found = saved_findings(saved)
    print_diagnosis(found, earlier_findings(history, saved), as_json)
    return found


def compare_saved(old: SavedRun, new: SavedRun, arguments: argparse.Namespace) -> int:
    """`tpsgui compare`, where a regression is a new cause."""
    if old.kind != new.kind:
        raise UserError("A diagnosis can be compared only with another diagnosis.")
    if arguments.report:
        raise UserError("--report is for benchmarks, and these are diagnoses.")
    before, after = saved_findings(old), saved_findings(new)
    if not (changes := changes_between(before, after)):
        raise UserError("The two diagnoses have no lane in common that answered.")
    print_diagnosis(after, before, arguments.json)
    return int(arguments.fail_on_regression and any(each.new for each in changes.values()))


def print_diagnosis(
    found: DiagnosisFindings, earlier: DiagnosisFindings | None, as_json: bool
) -> None:
    if as_json:
        print_json(diagnosis_json(found, earlier))
    else:
        print(ticket_text(found, earlier))


async def _diagnose(services: Services, arguments: argparse.Namespace) -> str | None:
    """The run's id. None after a dry run."""
    with closing(services):
        prompt, lanes = prompt_from(arguments), lanes_from(arguments, services.catalog)
        options = saved_run_options(arguments, lanes)
        estimates = (await set_up_diagnosis(services, lanes, prompt, options)).with_cap(
            arguments.cap
        )
        _say_forecast(estimates)
        if arguments.dry_run:
            return None
        ask_about_prompt_keys(estimates.setup, arguments.allow_key_in_prompt)
        warn_before_sending(estimates.setup)
        mention_retention(estimates.setup)
        diagnosis = await Diagnosis.begin(services, estimates)
        cancel = partial(asyncio.get_running_loop().call_soon_threadsafe, diagnosis.cancel)
        with handling(signal.SIGINT, signal.SIGTERM, by=cancel):
            await _follow(diagnosis)
        return diagnosis.id


def _say_forecast(estimates: Estimates) -> None:
    forecast = forecast_diagnosis(estimates)
    say(" ".join(f"{title}: {fact}." for title, fact in forecast_facts(forecast).items()))
    for note in forecast_notes(forecast):
        say(note)


async def _follow(diagnosis: Diagnosis) -> None:
    running = asyncio.create_task(diagnosis.run())
    names = saved_names(diagnosis.plan, [each.description for each in diagnosis.setup.targets])
    said, notices = "", 0
    while not running.done():
        lane, probe, at_once = diagnosis.probing
        if said != (said := probing_sentence(names[lane], probe, at_once)):
            say(f"{said}…")
        for notice in diagnosis.notices[notices:]:
            say(notice)
            notices += 1
        await asyncio.wait([running], timeout=_REFRESH_S)
    await running
    say("")
