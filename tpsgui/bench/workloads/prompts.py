"""A benchmark's cases, and which case each request takes."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from tpsgui.bench.workloads.caching import sample_marker, shared_prefix_cases
from tpsgui.bench.workloads.overrides import override_notes
from tpsgui.bench.workloads.synthetic import TOPICS, synthetic_prompt
from tpsgui.bench.workloads.vendor_check import vendor_check_cases
from tpsgui.cases.layouts import CaseFile
from tpsgui.cases.prompt_files import read_cases
from tpsgui.measure.counting import CountTokens
from tpsgui.model.loads import load_of
from tpsgui.model.loads.base import Load
from tpsgui.model.passes import repeat_count, requests_per_lane, warmup_lengths
from tpsgui.model.plan import Plan
from tpsgui.model.stages import Stage
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.run.prompts import read_prompt
from tpsgui.text.phrases import counted

_LONGEST_VARIED_TOKENS = 20_000
_MOST_PREFIXES_WARMED = 20


def with_system_text(plan: Plan) -> Plan:
    """The plan with the text of its system prompt's file in place of the file's name."""
    if not (file := plan.workload.system_file):
        return plan
    workload = replace(plan.workload, system=read_prompt(Path(file)), system_file="")
    return replace(plan, workload=workload)


def read_workload(plan: Plan, count: CountTokens) -> tuple[Plan, CaseFile]:
    """The plan with its system prompt and cache mode settled, and its cases. Waits for the disk."""
    plan = with_system_text(plan)
    found, workload = cases_for(plan, count), plan.workload
    has_prefixes = found.is_conversations or any(
        case.lengths and case.lengths.block_ids for case in found.cases
    )
    is_unset = workload.cache is None
    mode = "prefix" if is_unset and has_prefixes else workload.cache_mode
    if is_unset and workload.suite and not _repeats_cases(plan, found):
        mode = "exact"  # fresh cases need no marker, and weak models copy one into their answers
    notes = [*found.notes, *override_notes(plan, found.cases)]
    plan = replace(plan, workload=replace(workload, cache=mode))
    return plan, dataclasses.replace(found, notes=notes)


def _repeats_cases(plan: Plan, file: CaseFile) -> bool:
    return requests_per_lane(plan) * repeat_count(plan) > len(file.cases)


def file_use_notes(plan: Plan, file: CaseFile) -> Iterator[str]:
    """For a plan that will be run. A file that is used only in part has a note of its own."""
    if not plan.workload.prompts:
        return
    if not file.unread_rows:
        yield f"The file holds {counted(len(file.cases), 'prompt')}."
    if _repeats_cases(plan, file) and plan.workload.cache_mode != "none":
        yield "Prompts are sent more than once, which may give more cache hits than real use."


def cases_for(plan: Plan, count: CountTokens) -> CaseFile:
    """The user's, as far as the plan will reach, or else some of each length, shortest first."""
    workload = plan.workload
    if workload.suite:
        cases = vendor_check_cases()
        sent = load_of(plan).cases_per_pass * repeat_count(plan)
        note = f"The plan reaches only {sent} of the vendor check's {len(cases)} cases."
        return CaseFile(cases[:sent], [note] if sent < len(cases) else [])
    if workload.request:
        return CaseFile([Case(workload.request)], [])
    if workload.prompts:
        reach = load_of(plan).cases_per_pass * repeat_count(plan)
        return _within_reach(read_cases(Path(workload.prompts), workload.field, reach), reach, plan)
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
    return CaseFile([Case(Prompt(text)) for text in texts], [])


def _within_reach(file: CaseFile, reach: int, plan: Plan) -> CaseFile:
    cases, total = file.cases[:reach], len(file.cases) + file.unread_rows
    if len(cases) == total:
        return file
    note = f"Only the first {len(cases):,} of the file's {total:,} prompts are used."
    if len(load_of(plan).stages) > 1:
        note += " So that stages compare fairly, each sends the same ones as the lightest."
    return dataclasses.replace(
        file, cases=cases, notes=[note, *file.notes], unread_rows=total - len(cases)
    )


def case_number(load: Load, case_count: int, stage: Stage, repeat: int, position: int) -> int:
    """For a lane's request at that position in a stage.

    Every stage goes round the cases of the lightest, or a sorted file would look like throttling.
    """
    lengths = load.plan.input_lengths
    each = case_count // len(lengths)
    within = (load.first_case(repeat) + position % load.cases_per_pass) % each
    return lengths.index(stage.input_length) * each + within


def warmups(plan: Plan, cases: Sequence[Case], repeat: int = 0) -> list[tuple[Stage, int]]:
    """The stage and case of each warm-up that every lane gets before a pass.

    Where caches are wanted, they hold the prefixes that a file's cases share, as in real use.
    """
    if plan.workload.prompts and plan.workload.cache_mode != "none":
        shared = shared_prefix_cases(cases)[:_MOST_PREFIXES_WARMED]
        if shared:
            return [(Stage(), case) for case in shared] * plan.warmup
    warmed = (Stage(1, length) for length in warmup_lengths(plan))
    return [(stage, case_number(load_of(plan), len(cases), stage, repeat, 0)) for stage in warmed]
