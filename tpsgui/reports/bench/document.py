"""What a report says, in order. The web page and the PDF only set it in type."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tpsgui.decision.changes import compare
from tpsgui.grading.grade import MARK_TITLES
from tpsgui.model.names import lane_names
from tpsgui.model.results import Sample
from tpsgui.reports.bench.inputs import BenchReport, ReportRun, Texts
from tpsgui.reports.bench.method import formulas, period, tested
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import shortened
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.changes import NOTHING_IN_COMMON, changes_page
from tpsgui.wording.bench.charts import run_charts
from tpsgui.wording.bench.details import detail_tables
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.page import DecisionPage, decision_page
from tpsgui.wording.chart import Chart
from tpsgui.wording.table import Table

SIMULATED_MARK = "SIMULATED DATA: vendors marked “simulated” are not real"

_PROMPTS_SHOWN = 2
_DISAGREEMENTS_SHOWN = 6
_LONGEST_EXCERPT = 420
_MOST_EXCERPT_LINES = 12


@dataclass(frozen=True)
class Bullets:
    title: str
    items: list[str]


@dataclass(frozen=True)
class Plots:
    charts: list[Chart]


@dataclass(frozen=True)
class Answers:
    prompt: str
    replies: list[tuple[int, str, str]]
    """The lane, its name and what it said."""
    title: str = "Prompt"
    expected: str = ""


Block = str | Bullets | Table | Plots | Answers


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    simulated_mark: str
    front: DecisionPage | None
    """Page one."""
    sections: list[Section]


def title_of(report: BenchReport) -> str:
    plan = report.decision.contest.plan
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


def _side_by_side(run: ReportRun, chosen: Sequence[dict[int, int]]) -> Iterator[Answers]:
    """Each of `chosen` gives, by lane, the index of a sample."""
    samples, names = run.findings.results.samples, lane_names(run.findings.results)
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


def _disagreements(run: ReportRun, where: str) -> Iterator[Block]:
    found = [] if run.withheld else run.findings.disagreements[:_DISAGREEMENTS_SHOWN]
    chosen = [
        {each.lane: max(each.wrong, each.right, key=len)[0] - 1 for each in case.lanes}
        for case in found
    ]
    for case, answers in zip(found, _side_by_side(run, chosen), strict=True):
        yield replace(answers, title=f"Case {case.case + 1}{where}")


def _answers(run: ReportRun) -> Iterator[Block]:
    if run.withheld:
        yield "Prompts and answers are left out of this report."
        return
    samples, names = run.findings.results.samples, lane_names(run.findings.results)
    by_prompt: dict[str, dict[int, int]] = defaultdict(dict)
    for index, sample in enumerate(samples):
        by_prompt[sample.request.place].setdefault(sample.lane, index)
    fullest = sorted(by_prompt.values(), key=len, reverse=True)
    chosen = fullest[: _PROMPTS_SHOWN if len(names) <= 6 else 1]
    if chosen:
        yield "The start of each answer, exactly as it came, with any Markdown marks."
    yield from _side_by_side(run, chosen)


def _sections(report: BenchReport) -> list[Section]:
    """Several locations share each table, and have a chart each."""
    runs, naming = report.runs, Naming(report.decision.contest)
    all_tables = detail_tables(report.decision)
    all_charts = [
        replace(chart, title=chart.title + naming.where(number))
        for number, run in enumerate(runs)
        for chart in run_charts(run.findings)
    ]
    if runs[1:]:
        all_charts.sort(key=lambda chart: chart.title)

    def table(*keys: str) -> list[Block]:
        return [found for found in all_tables if found.key in keys]

    def plots(*keys: str) -> list[Block]:
        charts = [chart for key in keys for chart in all_charts if chart.key == key]
        return [Plots(charts)] if charts else []

    disagreements = [b for n, run in enumerate(runs) for b in _disagreements(run, naming.where(n))]
    parts: dict[str, list[Block]] = {
        "By location" if runs[1:] else "Overview": [
            *table("summary", "bill"),
            Bullets("Caveats", caveat_texts(report.decision)),
        ],
        "Capacity": table("capacity") + plots("rate"),
        "Speed and cost": plots("cost", "finish", "distribution") + table("slo", "cost", "prices"),
        "Right answers": table("votes", "judges", "kinds", "input_counts", "disagreements")
        + disagreements,
        "Prompt caches": table("cache"),
        "Who is faster": table("verdicts") + plots("progress"),
        "Under load": plots("load") + table("throttling", "load"),
        "Long prompts": plots("input") + table("input"),
        "Over time": plots("time") + table("time"),
        "Failures": table("failures") or ["No request failed or went unanswered."],
        "Answers side by side": list(_answers(runs[0])),
        "Percentiles": table(*runs[0].findings.metrics),
        "What was tested": [
            replace(found, title=found.title + naming.where(number))
            for number, run in enumerate(runs)
            for found in tested(run)
        ],
        "Formulas": [formulas()],
    }
    return [Section(title, blocks) for title, blocks in parts.items() if blocks]


def document_of(report: BenchReport) -> Document:
    runs = report.runs
    periods = [f"{run.location}, {period(run)}" for run in runs] if runs[1:] else [period(runs[0])]
    return Document(
        title_of(report),
        " · ".join(periods),
        SIMULATED_MARK if report.simulated else "",
        decision_page(report.decision),
        _sections(report),
    )


def changes_document(old: BenchReport, new: BenchReport) -> Document:
    """Each is of one run."""
    (before,), (after,) = old.runs, new.runs
    found = compare(before.findings.results, after.findings.results)
    if not found.changes:
        raise UserError(NOTHING_IN_COMMON)
    page = changes_page(found)
    notes: list[Block] = [Bullets("Keep in mind", page.notes)] if page.notes else []
    return Document(
        f"{title_of(new)}: what changed",
        f"Before: {period(before)} · After: {period(after)}",
        SIMULATED_MARK if old.simulated or new.simulated else "",
        None,
        [
            Section(page.headline, [*notes, page.table]),
            Section("What was tested before", [*tested(before)]),
            Section("What was tested after", [*tested(after)]),
        ],
    )
