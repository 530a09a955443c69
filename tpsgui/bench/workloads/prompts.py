"""A benchmark's cases, which case each request takes, and the markers that defeat caches."""

import dataclasses
import hashlib
import secrets
from pathlib import Path

from tpsgui.bench.workloads.synthetic import TOPICS, synthetic_prompt
from tpsgui.cases.layouts import CaseFile
from tpsgui.cases.prompt_files import read_cases
from tpsgui.measure.counting import CountTokens
from tpsgui.measure.prompt import Case, Prompt
from tpsgui.model.plan import Plan
from tpsgui.model.run import Request
from tpsgui.model.stages import Stage, cases_per_pass, repeat_count
from tpsgui.run.setup import Setup
from tpsgui.system.addresses import origin

_LONGEST_VARIED_TOKENS = 20_000


def _marker(number: int) -> str:
    return f"{number % 10**12:012d} (ignore this number)\n\n"


def sample_marker(plan: Plan) -> str:
    """As long as those that will be sent."""
    return "" if plan.workload.cached else _marker(618_033_988_749)


class Markers:
    """Lanes share a request's marker, unless they would then warm each other's cache.

    They are new each time a run starts or resumes, so a request is never sent twice as it was.
    """

    def __init__(self, setup: Setup) -> None:
        self._needed = bool(sample_marker(setup.plan))
        self._salt = secrets.token_bytes(16)
        caches = [(origin(each.provider.base_url), each.lane.sent_model) for each in setup.targets]
        self._earlier_twins = [caches[:lane].count(cache) for lane, cache in enumerate(caches)]

    def of(self, request: Request, attempt: int) -> str:
        name = f"{request.place} {self._earlier_twins[request.lane]} {attempt}"
        digest = hashlib.blake2b(name.encode(), digest_size=8, key=self._salt).digest()
        return _marker(int.from_bytes(digest)) if self._needed else ""


def cases_for(plan: Plan, count: CountTokens) -> CaseFile:
    """The user's, as far as the plan will reach, or else some of each length, shortest first."""
    workload = plan.workload
    if workload.prompts:
        return _within_reach(read_cases(Path(workload.prompts), workload.field), plan)
    if workload.prompt:
        texts = [workload.prompt]
    else:
        lengths = [length for length in plan.input_lengths if length]
        varied = not workload.cached and max(lengths) <= _LONGEST_VARIED_TOKENS
        texts = [
            synthetic_prompt(length - count(sample_marker(plan)), plan.answer_tokens, topic, count)
            for length in lengths
            for topic in TOPICS[: None if varied else 1]
        ]
    return CaseFile([Case(Prompt(text)) for text in texts], [])


def _within_reach(file: CaseFile, plan: Plan) -> CaseFile:
    cases = file.cases[: cases_per_pass(plan) * repeat_count(plan)]
    if len(cases) == len(file.cases):
        return file
    note = f"The plan uses only the first {len(cases):,} of the file's {len(file.cases):,} prompts."
    return dataclasses.replace(file, cases=cases, notes=[note, *file.notes])


def case_number(plan: Plan, case_count: int, stage: Stage, repeat: int, position: int) -> int:
    """For a lane's request at that position in a stage.

    Every stage goes round the cases of the lightest, or a sorted file would look like throttling.
    """
    if plan.arrivals == "trace":
        return position % case_count
    lengths, per_pass = plan.input_lengths, cases_per_pass(plan)
    each = case_count // len(lengths)
    return (
        lengths.index(stage.input_length) * each + (repeat * per_pass + position % per_pass) % each
    )
