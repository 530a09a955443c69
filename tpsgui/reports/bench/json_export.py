"""The versioned JSON file that holds a whole benchmark, for scripts and for `import`."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tpsgui.grading.grade import Grade
from tpsgui.measure.events import Count, Seconds
from tpsgui.measure.timeline import Timeline
from tpsgui.model.run import Outcome, Request, RunState, with_typed_prompt
from tpsgui.model.stages import Stage
from tpsgui.model.upgrades import upgraded_run
from tpsgui.model.validation import require
from tpsgui.model.votes import Vote
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt
from tpsgui.prompts.traffic import Logged
from tpsgui.reports import archive
from tpsgui.reports.formats import OnProgress
from tpsgui.reports.race.json_export import MAX_EXPORT_BYTES
from tpsgui.store.importing import PortableRun
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

FORMAT = "tpsgui-benchmark"
VERSION = 1


class _Request(msgspec.Struct, omit_defaults=True):
    slot: tuple[int, int, int, int | None, int, int]
    """Lane, pass, concurrency, input length, round and worker."""
    body: int
    """An index into the export's prompts."""
    attempted_s: float
    waited_s: Seconds
    failed_checks: tuple[str, ...]
    timeline: Timeline
    """The text of its prompt is only the request's marker."""
    rate: float | None = None
    part: int = 0
    lane_marker: str = ""
    grade: Grade | None = None
    logged: Logged | None = None
    marker_tokens: Count = 0
    request: Request | None = None
    """Only if it holds more than the keys above."""

    @classmethod
    def of(cls, outcome: Outcome) -> "_Request":
        request, timeline, stage = outcome.request, outcome.timeline, outcome.request.stage
        prompt = timeline.given_prompt
        if not timeline.earlier_steps:  # a later step's last turn is its own, and must stay
            prompt = replace(prompt, text=request.marker)
        listed = cls(
            (
                request.lane,
                request.repeat,
                stage.concurrency,
                stage.input_length,
                request.block,
                request.worker,
            ),
            request.case,
            outcome.attempted_s,
            outcome.waited_s,
            outcome.failed_checks,
            with_typed_prompt(timeline, prompt),
            stage.rate,
            request.part,
            request.lane_marker,
            grade=outcome.grade,
            logged=request.logged,
            marker_tokens=request.marker_tokens,
        )
        return listed if listed.outcome().request == request else replace(listed, request=request)

    def outcome(self) -> Outcome:
        lane, repeat, concurrency, length, block, worker = self.slot
        marker = (self.timeline.typed_prompt or self.timeline.prompt).text
        request = self.request or Request(
            lane,
            self.body,
            Stage(concurrency, length, self.rate),
            repeat,
            block,
            worker,
            marker,
            self.part,
            self.lane_marker,
            self.logged,
            self.marker_tokens,
        )
        return Outcome(
            request, self.timeline, self.attempted_s, self.waited_s, self.failed_checks, self.grade
        )


class _BenchmarkExport(msgspec.Struct, omit_defaults=True, kw_only=True):
    format: str
    version: int
    benchmark: msgspec.Raw
    state: RunState
    prompts: list[str]
    cases: list[Case] = []
    """Only if one holds more than its text in `prompts`."""
    votes: list[Vote] = []
    requests: list[msgspec.Raw]
    """Last, and decoded one at a time, so that a long run never sits in memory as objects."""


class _ExportVersion(msgspec.Struct):
    version: int


def write_run(source: PortableRun, path: Path, progress: OnProgress, request_count: int) -> None:
    with path.open("wb") as file:
        for piece in _pieces(source):
            file.write(piece)
            if file.tell() > MAX_EXPORT_BYTES:
                raise UserError(
                    f"This benchmark is over the {MAX_EXPORT_BYTES // MB} MB limit for JSON. "
                    "Export it as an archive, FILE.tpsgui."
                )


def _pieces(source: PortableRun) -> Iterator[bytes]:
    texts = [case.prompt.text for case in source.cases]
    is_plain = list(source.cases) == [Case(Prompt(text)) for text in texts]
    export = _BenchmarkExport(
        format=FORMAT,
        version=VERSION,
        benchmark=msgspec.Raw(msgspec.json.encode(source.run)),
        state=source.state,
        prompts=texts,
        cases=[] if is_plain else list(source.cases),
        votes=list(source.votes),
        requests=[],
    )
    yield msgspec.json.encode(export)[: -len("]}")]
    for number, outcome in enumerate(source.outcomes):
        yield (b",\n" if number else b"\n") + msgspec.json.encode(_Request.of(outcome))
    yield b"\n]}\n"


def decode(path: Path, text: str) -> PortableRun:
    try:
        version = msgspec.json.decode(text, type=_ExportVersion).version
        if version > VERSION:
            raise UserError(f"{path} is from a newer tpsgui. Upgrade tpsgui to import it.")
        require(version >= 1, "its version is below 1")
        export = msgspec.json.decode(text, type=_BenchmarkExport)
        run = upgraded_run(export.benchmark)
        require(run.kind == "benchmark", "it holds no benchmark")
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not a sound tpsgui export: {error}.") from error
    cases = export.cases or [Case(Prompt(text)) for text in export.prompts]
    decoder = msgspec.json.Decoder(_Request)
    outcomes = (decoder.decode(raw).outcome() for raw in export.requests)
    return archive.checked(PortableRun(run, export.state, cases, outcomes, export.votes), path)
