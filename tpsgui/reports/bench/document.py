"""What a report says, in order. The web page and the PDF only set it in type."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tpsgui.bench.analysis.charts import charts
from tpsgui.bench.analysis.decision_page import DecisionPage, decision_page
from tpsgui.bench.analysis.locations import Locations
from tpsgui.bench.analysis.table_parts import Table
from tpsgui.bench.analysis.tables import tables
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.model.results import Sample
from tpsgui.reports.bench.inputs import Run, Texts
from tpsgui.reports.bench.method import formulas, period, tested
from tpsgui.text.phrases import shortened
from tpsgui.wording.chart import Chart

SIMULATED_MARK = "SIMULATED DATA: vendors marked “simulated” are not real"

_PROMPTS_SHOWN = 2
_DISAGREEMENTS_SHOWN = 6
_LONGEST_EXCERPT = 420
_MOST_EXCERPT_LINES = 12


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
    title: str = "Prompt"
    expected: str = ""


Block = Paragraph | Bullets | Table | Plots | Answers


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    simulated_mark: str
    front: DecisionPage
    """Page one."""
    sections: list[Section]


def title_of(runs: Sequence[Run]) -> str:
    plan = runs[0].analysis.plan
    return plan.title or ("Vendor check" if plan.workload.suite else "LLM vendor benchmark")


def _excerpt(text: str) -> str:
    lines = shortened(text.strip(), _LONGEST_EXCERPT).splitlines()
    return "\n".join(lines[:_MOST_EXCERPT_LINES]) + ("…" if lines[_MOST_EXCERPT_LINES:] else "")


def _prompt_excerpt(prompt: str) -> str:
    """Both its ends, since the instruction may be at either."""
    line, half = " ".join(prompt.split()), _LONGEST_EXCERPT // 2
    if len(line) <= _LONGEST_EXCERPT:
        return line
    return f"{line[:half].rsplit(' ', 1)[0]} […] {line[-half:].split(' ', 1)[-1]}"


def _reply(sample: Sample, texts: Texts) -> str:
    if sample.figures.status != "ok":
        return _excerpt(f"[Failed] {sample.error or ''}")
    failed = f"[Failed check: {', '.join(sample.failed_checks)}] " if sample.failed_checks else ""
    grade = f"[{MARK_TITLES[sample.grade.mark]}] " if sample.grade else ""
    return grade + failed + (_excerpt(f"{texts.answer}\n{texts.calls}") or "[No answer]")


def _side_by_side(run: Run, chosen: Sequence[dict[int, int]]) -> Iterator[Answers]:
    """Each of `chosen` gives, by lane, the index of a sample."""
    samples, names = run.analysis.results.samples, run.analysis.names
    wanted = {index for lanes in chosen for index in lanes.values()}
    read = itertools.islice(run.texts(), max(wanted, default=-1) + 1)
    texts = {index: text for index, text in enumerate(read) if index in wanted}
    for lanes in chosen:
        replies = [
            (lane, names[lane], _reply(samples[index], texts[index]))
            for lane, index in sorted(lanes.items())
        ]
        first = texts[min(lanes.values())]
        yield Answers(_prompt_excerpt(first.prompt), replies, expected=_excerpt(first.expected))


def _disagreements(run: Run, where: str) -> Iterator[Block]:
    found = [] if run.withheld else run.analysis.disagreements[:_DISAGREEMENTS_SHOWN]
    chosen = [
        {each.lane: max(each.wrong, each.right, key=len)[0] - 1 for each in case.lanes}
        for case in found
    ]
    for case, answers in zip(found, _side_by_side(run, chosen), strict=True):
        yield replace(answers, title=f"Case {case.case + 1}{where}")


def _answers(run: Run) -> Iterator[Block]:
    if run.withheld:
        yield Paragraph("Prompts and answers are left out of this report.")
        return
    samples, names = run.analysis.results.samples, run.analysis.names
    by_prompt: dict[str, dict[int, int]] = defaultdict(dict)
    for index, sample in enumerate(samples):
        by_prompt[sample.request.place].setdefault(sample.lane, index)
    fullest = sorted(by_prompt.values(), key=len, reverse=True)
    chosen = fullest[: _PROMPTS_SHOWN if len(names) <= 6 else 1]
    if chosen:
        yield Paragraph("The start of each answer, exactly as it came, with any Markdown marks.")
    yield from _side_by_side(run, chosen)


def _sections(runs: Sequence[Run]) -> list[Section]:
    """Several locations share each table, and have a chart each."""
    first, several = runs[0], len(runs) > 1
    locations = Locations([run.analysis for run in runs])
    all_tables = locations.tables if several else tables(first.analysis)
    caveats = locations.caveats if several else first.analysis.caveats
    where = [f" in {run.location}" if several else "" for run in runs]
    all_charts = [
        (run, replace(chart, title=chart.title + place))
        for run, place in zip(runs, where, strict=True)
        for chart in charts(run.analysis)
    ]

    def table(*keys: str) -> list[Block]:
        return [found for found in all_tables if found.key in keys]

    def plots(*keys: str) -> list[Block]:
        by_legend = defaultdict(list)
        for key in keys:
            for run, chart in (
                sorted(all_charts, key=lambda each: each[1].title) if several else all_charts
            ):
                if chart.key == key:
                    by_legend[tuple(run.analysis.names)].append(chart)
        return [
            Plots(found, {n: names[n] for n in sorted({s.lane for c in found for s in c.series})})
            for names, found in by_legend.items()
        ]

    disagreements = [b for each in zip(runs, where, strict=True) for b in _disagreements(*each)]
    parts: dict[str, list[Block]] = {
        "By location" if several else "Overview": [
            *table("summary", "bill"),
            Bullets("Caveats", caveats),
        ],
        "Capacity": table("capacity") + plots("rate"),
        "Speed and cost": plots("cost", "finish", "distribution") + table("slo", "cost", "prices"),
        "Right answers": table("kinds", "input_counts", "disagreements") + disagreements,
        "Prompt caches": table("cache"),
        "Who is faster": table("verdicts") + plots("progress"),
        "Under load": plots("load") + table("throttling", "load"),
        "Long prompts": plots("input") + table("input"),
        "Over time": plots("time") + table("time"),
        "Failures": table("failures") or [Paragraph("No request failed or went unanswered.")],
        "Answers side by side": list(_answers(first)),
        "Percentiles": table(*first.analysis.metrics),
        "What was tested": [
            replace(found, title=found.title + place)
            for run, place in zip(runs, where, strict=True)
            for found in tested(run)
        ],
        "Formulas": [formulas()],
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def document_of(runs: Sequence[Run]) -> Document:
    return Document(
        title_of(runs),
        " · ".join(f"{run.location}, {period(run)}" if runs[1:] else period(run) for run in runs),
        SIMULATED_MARK if any(run.analysis.simulated for run in runs) else "",
        decision_page([run.analysis for run in runs]),
        _sections(runs),
    )
