"""Brings a run that an earlier release stored up to today's form.

The history's migration and every import pass through here, so no other code knows an old form.
Each rule leaves a run of today as it is.
"""

import math
from typing import Any
from urllib.parse import unquote

import msgspec
from msgspec.structs import replace

from tpsgui.measure.masked import mask_event, masked_lane, masked_prompt
from tpsgui.measure.timeline import Price, Timeline
from tpsgui.model.plan_file import spell_out_cached
from tpsgui.model.redaction import masked_plan, run_without_text
from tpsgui.model.run import Run
from tpsgui.system.masking import Masker
from tpsgui.system.secrets import SecretFinder


def upgraded_run(data: bytes | msgspec.Raw) -> Run:
    """From its JSON. Raises ValueError if that is not a run."""
    fields = msgspec.json.decode(data, type=dict[str, Any])
    if isinstance(plan := fields.get("plan"), dict):
        spell_out_cached(plan)
    run = msgspec.convert(fields, Run, str_keys=True)
    if run.kind == "benchmark":
        run = _with_defaults_of_its_day(run)
    if later_prices := fields.get("later_prices"):
        prices = msgspec.convert(later_prices, dict[int, Price], str_keys=True)
        run = run.with_terms(replace(run.terms, prices=prices))
    return run_without_text(run) if run.private else run  # they kept the prompt file's name


def _with_defaults_of_its_day(run: Run) -> Run:
    """A run of today saves what it settled on."""
    plan, workload = run.plan, run.plan.workload
    if not (plan.rounds or plan.rate or plan.arrivals == "trace"):
        whole_suite = math.ceil(100 / plan.concurrencies[0]) if workload.suite else 0
        plan = replace(plan, rounds=max(60 if plan.slo else 20, whole_suite))
    workload = replace(workload, cache=workload.cache or "none")
    return replace(run, plan=replace(plan, workload=workload))


def masked_run(run: Run, finder: SecretFinder) -> Run:
    """Earlier releases saved the secrets in URLs, extra JSON and prompts, or unsalted masks."""
    plan = masked_plan(run.plan, finder)
    lanes = [
        replace(each, label=finder.url(each.label), endpoint=finder.url(each.endpoint))
        for each in run.lanes
    ]
    return replace(run, plan=plan, lanes=lanes)


def masked_timeline(timeline: Timeline, finder: SecretFinder) -> Timeline:
    """Also where a server echoed a secret that `finder` has met."""
    lane, endpoint = masked_lane(timeline.lane, finder), finder.url(timeline.endpoint)
    prompt, label = masked_prompt(timeline.prompt, finder), finder.url(timeline.label)
    events = timeline.events
    if finder.found:
        masker = Masker({form for each in finder.found.values() for form in (each, unquote(each))})
        events = [replace(event) for event in events]
        for event in events:
            mask_event(event, masker)
    return replace(
        timeline,
        typed_prompt=timeline.typed_prompt and masked_prompt(timeline.typed_prompt, finder),
        lane=lane,
        label=label,
        endpoint=endpoint,
        prompt=prompt,
        events=events,
        earlier_steps=[masked_timeline(step, finder) for step in timeline.earlier_steps],
    )
