"""What a report says, in order. The web page and the PDF only set it in type."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tpsgui.bench.analysis.charts import Chart, charts
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import summary_of, tables
from tpsgui.measure.wording import counted, shortened
from tpsgui.model.results import Sample
from tpsgui.reports.bench.inputs import Run
from tpsgui.reports.bench.method import formulas, period, tested

SIMULATED_MARK = "SIMULATED DATA: lanes marked “simulated” are not real providers"

_PROMPTS_SHOWN = 2
_LONGEST_EXCERPT = 420
_MOST_EXCERPT_LINES = 12


@dataclass(frozen=True)
class Advice:
    caption: str
    headline: str
    sentences: list[str]


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    title: str
    items: list[str]


@dataclass(frozen=True)
class Plots:
    charts: list[Chart]
    names: dict[int, str]
    """The legend that they share."""


@dataclass(frozen=True)
class Answers:
    prompt: str
    replies: list[tuple[int, str, str]]
    """The lane, its name and what it said."""


Block = Advice | Paragraph | Bullets | Table | Plots | Answers


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
    starts_page: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    simulated_mark: str
    front: list[Block]
    """Page one."""
    sections: list[Section]


def title_of(runs: Sequence[Run]) -> str:
    return runs[0].analysis.plan.title or "LLM provider benchmark"


def _excerpt(text: str) -> str:
    lines = shortened(text.strip(), _LONGEST_EXCERPT).splitlines()
    return "\n".join(lines[:_MOST_EXCERPT_LINES]) + ("…" if lines[_MOST_EXCERPT_LINES:] else "")


def _prompt_excerpt(prompt: str) -> str:
    """Both its ends, since the instruction may be at either."""
    line, half = " ".join(prompt.split()), _LONGEST_EXCERPT // 2
    if len(line) <= _LONGEST_EXCERPT:
        return line
    return f"{line[:half].rsplit(' ', 1)[0]} […] {line[-half:].split(' ', 1)[-1]}"


def _reply(sample: Sample, answer: str) -> str:
    if sample.figures.status != "ok":
        return _excerpt(f"[Failed] {sample.error or ''}")
    failed = f"[Failed check: {', '.join(sample.failed_checks)}] " if sample.failed_checks else ""
    return failed + (_excerpt(answer) or "[No answer]")


def _answers(run: Run) -> Iterator[Block]:
    if run.withheld:
        yield Paragraph("Prompts and answers are withheld from this report.")
        return
    samples, names = run.analysis.results.samples, run.analysis.names
    by_prompt: dict[str, dict[int, int]] = defaultdict(dict)
    for index, sample in enumerate(samples):
        by_prompt[sample.request.place].setdefault(sample.lane, index)
    fullest = sorted(by_prompt.values(), key=len, reverse=True)
    chosen = fullest[: _PROMPTS_SHOWN if len(names) <= 6 else 1]
    wanted = {index for lanes in chosen for index in lanes.values()}
    read = itertools.islice(run.texts(), max(wanted, default=-1) + 1)
    texts = {index: text for index, text in enumerate(read) if index in wanted}
    if chosen:
        yield Paragraph("The start of each answer, exactly as it came, with any Markdown marks.")
    for lanes in chosen:
        replies = [
            (lane, names[lane], _reply(samples[index], texts[index][1]))
            for lane, index in sorted(lanes.items())
        ]
        yield Answers(_prompt_excerpt(texts[min(lanes.values())][0]), replies)


def _advice(found: Decision) -> Advice:
    return Advice("Recommendation", found.headline, found.sentences)


def _front(run: Run) -> list[Block]:
    analysis = run.analysis
    summary = [summary_of(analysis)] if analysis.cells else []
    caveats = Bullets("Caveats", analysis.caveats)
    return [_advice(analysis.recommendation), *summary, caveats]


def _plots(run: Run, found: list[Chart]) -> list[Block]:
    lanes = sorted({series.lane for chart in found for series in chart.series})
    return [Plots(found, {lane: run.analysis.names[lane] for lane in lanes})] if found else []


def _sections(run: Run, prefix: str = "") -> list[Section]:
    analysis = run.analysis
    all_tables, all_charts = tables(analysis), charts(analysis)

    def table(*keys: str) -> list[Block]:
        return [found for found in all_tables if found.key in keys]

    def plots(*keys: str) -> list[Block]:
        return _plots(run, [chart for key in keys for chart in all_charts if chart.key == key])

    parts: dict[str, list[Block]] = {
        "Capacity": table("capacity") + plots("rate"),
        "Speed and cost": plots("cost", "finish", "distribution") + table("slo", "cost", "prices"),
        "Right answers": table("kinds", "input_counts", "disagreements"),
        "Prompt caches": table("cache"),
        "Who is faster": table("verdicts") + plots("progress"),
        "Under load": plots("load") + table("throttling", "load"),
        "Long prompts": plots("input") + table("input"),
        "Over time": plots("time") + table("time"),
        "Failures": table("failures") or [Paragraph("No request failed or went unanswered.")],
        "Answers side by side": list(_answers(run)),
        "Percentiles": table(*analysis.metrics),
        "What was tested": [*tested(run)],
    }
    return [Section(prefix + title, blocks) for title, blocks in parts.items() if blocks]


def _comparison(runs: Sequence[Run]) -> list[Block]:
    locations = Locations([run.analysis for run in runs])
    return [
        _advice(locations.recommendation),
        locations.table,
        Bullets("Caveats", locations.caveats),
    ]


def document_of(runs: Sequence[Run]) -> Document:
    requests = counted(sum(len(run.analysis.results.samples) for run in runs), "request")
    if len(runs) == 1:
        run = runs[0]
        front, sections = _front(run), _sections(run)
        lanes = counted(len(run.analysis.names), "lane")
        facts = [period(run), run.analysis.results.location, lanes, requests]
    else:
        front, sections = _comparison(runs), []
        facts = [*(f"{run.location}, {period(run)}" for run in runs), requests]
        for run in runs:
            sections.append(Section(run.location, _front(run), starts_page=True))
            sections += _sections(run, f"{run.location} · ")
    return Document(
        title_of(runs),
        " · ".join(filter(None, facts)),
        SIMULATED_MARK if any(run.analysis.simulated for run in runs) else "",
        front,
        [*sections, Section("Formulas", [formulas()])],
    )
