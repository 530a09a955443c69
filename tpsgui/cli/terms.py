"""`tpsgui terms`: deciding a saved benchmark again on other terms, with nothing sent."""

import argparse
from collections.abc import Callable

import msgspec
from msgspec.structs import replace

from tpsgui.cli.bench_reports import print_results
from tpsgui.cli.output import say
from tpsgui.model.names import saved_names
from tpsgui.model.plan import Slo
from tpsgui.model.run import Run
from tpsgui.model.terms import Terms
from tpsgui.model.terms_check import checked_terms
from tpsgui.store.history import History
from tpsgui.store.saved_run import SavedRun
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.formatting import lane_letter


def lanes_named(run: Run, name: str) -> list[int]:
    """By label, or else by letter, by provider and model, or as reports call it."""
    labels, masked = [lane.label for lane in run.lanes], SecretFinder().url(name)
    letters = [lane_letter(lane) for lane in range(len(labels))]
    for names in (
        labels,
        letters,
        [lane.lane for lane in run.plan.plan_lanes],
        saved_names(run.plan, run.lanes),
    ):
        if lanes := [lane for lane, each in enumerate(names) if each in (name, masked)]:
            return lanes
    known = ", ".join(f"{letter} ({label})" for letter, label in zip(letters, labels, strict=True))
    raise UserError(f"Benchmark {run.id[:8]} has no such lane. Its lanes are {known}.")


def change_terms(history: History, saved: SavedRun, edit: Callable[[Terms], Terms]) -> SavedRun:
    terms = checked_terms(edit(saved.run.terms), saved.run.plan)
    if terms != saved.run.terms:
        history.change(saved.id, lambda run: run.with_terms(terms))
    return history.open(saved.id)


def _slo(slo: Slo | None, settings: list[str]) -> Slo | None:
    if settings == ["none"]:
        return None
    fields = msgspec.structs.asdict(slo or Slo())
    for setting in settings:
        key, _, value = setting.partition("=")
        if key not in fields:
            raise UserError(f"--slo takes KEY=VALUE, where KEY is one of {', '.join(fields)}.")
        try:
            fields[key] = None if value == "none" else float(value)
        except ValueError:
            raise UserError(f"--slo {key} must be a number, or none.") from None
    return Slo(**fields)


def run(arguments: argparse.Namespace) -> int:
    history = History(say)
    saved = history.open(arguments.id, "benchmark")

    def edited(terms: Terms) -> Terms:
        terms = Terms.of(saved.run.plan) if arguments.reset else terms
        if arguments.slo:
            terms = replace(terms, slo=_slo(terms.slo, arguments.slo))
        if arguments.monthly_requests is not None:
            terms = replace(terms, monthly_requests=arguments.monthly_requests or None)
        if name := arguments.incumbent:
            terms = replace(
                terms, incumbent=None if name == "none" else lanes_named(saved.run, name)[0]
            )
        return replace(terms, prefer=arguments.prefer or terms.prefer)

    saved = change_terms(history, saved, edited)
    print_results(saved, saved.results(), arguments.json)
    return 0
