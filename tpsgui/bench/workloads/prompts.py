"""A benchmark's cases: the user's own, or generated ones."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from tpsgui.bench.workloads.caching import sample_marker
from tpsgui.bench.workloads.logs import source_of
from tpsgui.bench.workloads.overrides import override_notes
from tpsgui.bench.workloads.synthetic import TOPICS, synthetic_prompt
from tpsgui.bench.workloads.tasks import as_tasks, task_notes
from tpsgui.bench.workloads.vendor_check import vendor_check_cases
from tpsgui.cases import profile
from tpsgui.cases.log import read_log
from tpsgui.measure.counting import CountTokens
from tpsgui.model.loads import load_of
from tpsgui.model.passes import repeat_count, requests_per_lane
from tpsgui.model.plan import MAX_REQUESTS, Plan
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.prompts.traffic import Traffic
from tpsgui.run.prompts import read_prompt
from tpsgui.wording.traffic import drawn_note

_LONGEST_VARIED_TOKENS = 20_000


class DrawnCases(NamedTuple):
    cases: list[Case]
    notes: list[str]
    traffic: Traffic | None = None
    """The whole of the file that they came from."""
    has_prefixes: bool = False


def with_system_text(plan: Plan) -> Plan:
    """The plan with the text of its system prompt's file in place of the file's name."""
    if not (file := plan.workload.system_file):
        return plan
    workload = replace(plan.workload, system=read_prompt(Path(file)), system_file="")
    return replace(plan, workload=workload)


def read_workload(plan: Plan, count: CountTokens) -> tuple[Plan, DrawnCases]:
    """The plan with its system prompt and cache mode settled, and its cases. Waits for the disk."""
    plan = with_system_text(plan)
    found, workload = cases_for(plan, count), plan.workload
    if workload.is_task:
        tasks = as_tasks(found.cases, workload)
        found = found._replace(cases=tasks, notes=[*found.notes, *task_notes(tasks)])
    is_unset = workload.cache is None
    mode = "prefix" if is_unset and found.has_prefixes else workload.cache_mode
    if is_unset and workload.suite and not _repeats_cases(plan, found):
        mode = "exact"  # fresh cases need no marker, and weak models copy one into their answers
    notes = [*found.notes, *override_notes(plan, found.cases)]
    plan = replace(plan, workload=replace(workload, cache=mode))
    return plan, found._replace(notes=notes)


def _repeats_cases(plan: Plan, drawn: DrawnCases) -> bool:
    return requests_per_lane(plan) * repeat_count(plan) > len(drawn.cases)


def file_use_notes(plan: Plan, drawn: DrawnCases) -> Iterator[str]:
    """For a plan that will be run."""
    if drawn.traffic is None:
        return
    load = load_of(plan)
    sent = min(len(drawn.cases), load.largest_size * repeat_count(plan))
    yield drawn_note(drawn.traffic, sent, load.replays_cases)
    if _repeats_cases(plan, drawn) and plan.workload.cache_mode == "exact":
        yield "Prompts are sent more than once, which gives more cache hits than real use."


def cases_for(plan: Plan, count: CountTokens) -> DrawnCases:
    """The user's, as far as the plan will reach, or else some of each length, shortest first."""
    workload = plan.workload
    if workload.suite:
        cases = vendor_check_cases()
        sent = load_of(plan).cases_per_pass * repeat_count(plan)
        note = f"The plan reaches only {sent} of the vendor check's {len(cases)} cases."
        return DrawnCases(cases[:sent], [note] if sent < len(cases) else [])
    if workload.request:
        return DrawnCases([Case(workload.request)], [])
    if workload.prompts:
        return _from_files(plan)
    if workload.prompt:
        texts = [workload.prompt]
    else:
        lengths = [length for length in plan.input_lengths if length]
        varied = workload.cache_mode != "exact" and max(lengths) <= _LONGEST_VARIED_TOKENS
        texts = [
            synthetic_prompt(length - count(sample_marker(plan)), plan.answer_tokens, topic, count)
            for length in lengths
            for topic in TOPICS[: None if varied else 1]
        ]
    return DrawnCases([Case(Prompt(text)) for text in texts], [])


def _from_files(plan: Plan) -> DrawnCases:
    log, load = read_log(source_of(plan.workload)), load_of(plan)
    if not load.replays_cases:
        cases = log.sample(load.largest_size * repeat_count(plan))
    elif plan.rate is None and plan.duration_s:
        cases = log.stretch(partial(profile.busiest_stretch, length_s=plan.duration_s))
    else:
        count = MAX_REQUESTS if plan.rate is None else max(2, load.largest_size)
        cases = log.stretch(partial(profile.densest_run, count=count))
    return DrawnCases(cases, log.notes.sentences(), log.traffic, log.has_prefixes)
