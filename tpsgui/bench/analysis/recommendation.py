"""Which lane to buy: first the SLO, then speed in standard tokens, then cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tpsgui.bench.analysis.caveats import terse_cells
from tpsgui.bench.analysis.cells import Cell
from tpsgui.bench.analysis.findings import Findings
from tpsgui.bench.analysis.metrics import FIRST_ANSWER, TIME_FOR_ANSWER, rounds_in
from tpsgui.bench.analysis.verdicts import Verdict, verdict
from tpsgui.bench.analysis.wording import gap_text, setting_text, verdict_detail
from tpsgui.measure import formatting
from tpsgui.measure.formatting import percent
from tpsgui.measure.statistics import highest_share, trials_to_show
from tpsgui.measure.wording import listed

_TOLERATED_UNUSABLE_SHARE = 0.05
_CLEARLY_CHEAPER = 0.95


@dataclass(frozen=True)
class Recommendation:
    headline: str
    sentences: list[str]
    lane: int | None = None
    """The lane to buy. Never a simulated one."""


def _names(findings: Findings, cells: Iterable[Cell]) -> str:
    return listed(findings.names[cell.lane] for cell in cells)


def _with_status(cells: list[Cell], status: str) -> list[Cell]:
    return [cell for cell in cells if cell.slo_status == status]


def _shown_unreliable(cell: Cell) -> bool:
    """By the same standard as an SLO: one failure in a short run shows nothing."""
    rounds = rounds_in(cell.samples)
    usable = rounds * (1 - cell.unusable / cell.requests)
    return usable == 0 or highest_share(usable, rounds) < 1 - _TOLERATED_UNUSABLE_SHARE


def _without_shortfalls(findings: Findings, cells: list[Cell]) -> tuple[list[Cell], list[str]]:
    """A lane that skips part of the work, at any setting, is quick and cheap for that reason."""
    short = {cell.lane: cell.shortfall for cell in findings.cells if cell.shortfall}
    short |= dict.fromkeys(findings.lanes_set_aside, "refused requests for a long time")
    said = [
        f"{findings.names[cell.lane]} is set aside because it {short[cell.lane]}."
        for cell in cells
        if cell.lane in short
    ]
    return [cell for cell in cells if cell.lane not in short], said


def _without_terse(findings: Findings, cells: list[Cell]) -> tuple[list[Cell], list[str]]:
    """A lane that does not write what was asked for would win on cost and never be timed."""
    terse = terse_cells(findings, cells) if findings.plan.input_lengths != [None] else []
    asked = f"the {findings.plan.answer_tokens:,} tokens asked for"
    said = [f"Set aside for writing a fraction of {asked}: {_names(findings, terse)}."]
    return [cell for cell in cells if cell not in terse], said * bool(terse)


def _slo_misses(findings: Findings, failed: list[Cell]) -> Iterator[str]:
    by_ground = defaultdict(list)
    for cell in failed:
        assert cell.slo
        by_ground[next(iter(cell.slo.missed))].append(cell)
    for ground, cells in by_ground.items():
        yield f"{_names(findings, cells)} missed the SLO, most often on {ground}."


def _shortlist(findings: Findings, cells: list[Cell]) -> tuple[list[Cell], list[str]]:
    """The lanes that are fit to buy, and what became of the others."""
    if slo := findings.plan.slo:
        passed, failed, unsure = (
            _with_status(cells, status) for status in ("pass", "fail", "not_enough_data")
        )
        said = [f"{_names(findings, passed)} met the SLO."] if passed else []
        said += _slo_misses(findings, failed)
        if unsure:
            said.append(
                f"There is not enough data to pass or fail {_names(findings, unsure)}: a pass "
                f"needs at least {trials_to_show(slo.attainment):,} rounds, more after a miss."
            )
        everywhere = [cell for cell in passed if cell.lane in findings.lanes_passing_everywhere]
        if partly := [cell for cell in passed if cell not in everywhere]:
            said.append(f"{_names(findings, partly)} did not pass it at every heavier setting.")
        return everywhere or passed, said
    fit = [cell for cell in cells if not _shown_unreliable(cell)]
    unfit = [cell for cell in cells if all(cell is not other for other in fit)]
    shares = listed(
        f"{findings.names[cell.lane]} ({percent(cell.unusable / cell.requests)})" for cell in unfit
    )
    return fit, [f"Too many requests got no usable answer from {shares}."] if unfit else []


def _speed_verdict(findings: Findings, cells: list[Cell]) -> Verdict | None:
    measurable = all(cell.median(TIME_FOR_ANSWER) is not None for cell in cells)
    return verdict(findings.metrics[TIME_FOR_ANSWER if measurable else FIRST_ANSWER], cells)


def _speed_sentence(findings: Findings, found: Verdict) -> str:
    names, title = findings.names, findings.metrics[found.metric].title.lower()
    if found.winner is None:
        return f"By {title}, {verdict_detail(found, names)}"
    if found.ratio and found.ratio > 1:
        return f"By {title}, {names[found.winner]} is {gap_text(found.ratio)} {names[found.rival]}."
    return f"By {title}, {names[found.winner]} wins because {names[found.rival]} failed more often."


def _price(cell: Cell) -> float | None:
    costs = cell.costs
    if costs is None:
        return None
    return costs.per_slo_request_usd if cell.slo else costs.per_thousand_usd


def _clearly_cheapest(cells: list[Cell]) -> Cell | None:
    priced = [(price, cell) for cell in cells if (price := _price(cell)) is not None]
    if len(priced) < max(2, len(cells)):
        return None
    (lowest, cheapest), (second, _), *_ = sorted(priced, key=lambda pair: pair[0])
    return cheapest if lowest < _CLEARLY_CHEAPER * second else None


def _cost_text(cell: Cell) -> str:
    if (costs := cell.costs) is None:
        return "has no known price"
    text = f"costs {formatting.usd(costs.per_thousand_usd, costs.estimate, 3)} per 1,000 requests"
    if costs.per_month_usd is not None:
        monthly = formatting.usd(costs.per_month_usd, costs.estimate).removesuffix(".00")
        text += f", or {monthly} a month"
    return text


def _about_choice(findings: Findings, choice: Cell, shortlist: list[Cell]) -> Iterator[str]:
    first = formatting.duration(choice.median(FIRST_ANSWER))
    name = findings.names[choice.lane]
    yield f"{name} typically starts answering in {first} and {_cost_text(choice)}."
    cheapest = min((c for c in shortlist if c.costs), key=lambda c: _price(c) or 0, default=choice)
    if (_price(cheapest) or 0) < _CLEARLY_CHEAPER * (_price(choice) or 0):
        yield (
            f"If price matters more than speed, {findings.names[cheapest.lane]} also qualifies "
            f"and {_cost_text(cheapest)}."
        )


def _at_heaviest(findings: Findings, lanes: set[int]) -> Iterator[str]:
    setting = list(findings.by_setting)[-1]
    cells = [cell for cell in findings.by_setting[setting] if cell.lane in lanes]
    said = []
    if found := _speed_verdict(findings, cells):
        winner = found.winner
        said.append("no lane is clearly" if winner is None else f"{findings.names[winner]} is")
        by_failures = winner is not None and (found.ratio or 0) <= 1
        said[0] += " fastest" + " once failures count as lost rounds" * by_failures
    if findings.plan.slo:
        said.append(f"{_names(findings, _with_status(cells, 'pass')) or 'none'} passed the SLO")
    if said:
        yield f"At the heaviest setting ({setting_text(setting)}), {', and '.join(said)}."


def _decide(findings: Findings, cells: list[Cell]) -> Recommendation:
    served, skipped_work = _without_shortfalls(findings, cells)
    if not served:
        return Recommendation("No lane served the whole request.", skipped_work)
    full, set_aside = _without_terse(findings, served)
    shortlist, sentences = _shortlist(findings, full)
    sentences += skipped_work + set_aside
    compared = shortlist or [cell for cell in full if cell.median(FIRST_ANSWER) is not None]
    if speed := _speed_verdict(findings, compared):
        sentences.append(_speed_sentence(findings, speed))
    if not shortlist:
        headline = "No lane answered reliably."
        if findings.plan.slo:
            headline = "No lane has been shown to meet the SLO."
        return Recommendation(headline, sentences)
    if len(cells) == 1:
        sentences += _about_choice(findings, cells[0], cells)
        return Recommendation(f"{_names(findings, cells)} had no rival to compare with.", sentences)

    level = [cell for cell in shortlist if speed is None or cell.lane in speed.level]
    choice = level[0] if len(level) == 1 else _clearly_cheapest(level)
    if choice is None:
        why = "Too few rounds to choose" if speed and speed.too_few_rounds else "Too close to call"
        return Recommendation(f"{why} between {_names(findings, level)}.", sentences)
    fit = "meet the SLO" if findings.plan.slo else "give usable answers"
    if len(shortlist) == 1:
        reason = f"the only lane {'shown ' * bool(findings.plan.slo)}to {fit}"
    elif len(level) == 1:
        reason = f"the fastest of the lanes that {fit}"
    else:
        reason = "the cheapest of the lanes that are level on speed"
    sentences += _about_choice(findings, choice, shortlist)
    name = findings.names[choice.lane]
    if findings.results.lanes[choice.lane].simulated:
        return Recommendation(f"{name} is {reason}.", sentences)
    return Recommendation(f"Choose {name}: {reason}.", sentences, choice.lane)


def _holds_when_heaviest(findings: Findings, lane: int, rivals: list[Cell]) -> bool:
    if len(findings.by_setting) == 1:
        return True
    lanes = {cell.lane for cell in rivals}
    cells = [cell for cell in list(findings.by_setting.values())[-1] if cell.lane in lanes]
    if findings.plan.slo:
        cells = [cell for cell in cells if cell.lane in findings.lanes_passing_everywhere]
    speed = _speed_verdict(findings, cells)
    return lane in (speed.level if speed else [cell.lane for cell in cells])


def recommend(findings: Findings) -> Recommendation:
    results, cells = findings.results, findings.headline_cells
    if not findings.complete or not cells:
        made = f"{len(results.samples):,} of {results.planned_requests:,} requests are done."
        why = "Verdicts wait for the planned end, since judging early finds false winners."
        return Recommendation("No recommendation until the run is complete.", [made, why])
    real = [cell for cell in cells if not results.lanes[cell.lane].simulated]
    decided = _decide(findings, real or cells)
    headline, sentences = decided.headline, list(decided.sentences)
    if decided.lane is not None and not _holds_when_heaviest(findings, decided.lane, real):
        headline = f"At the lightest setting only, {headline[0].lower()}{headline[1:]}"
    if len(findings.by_setting) > 1:
        sentences.append(f"That is at the lightest setting ({setting_text(cells[0].setting)}).")
        sentences += _at_heaviest(findings, {cell.lane for cell in real or cells})
    if not real:
        sentences.append("Every lane is simulated, so this is no ground for a purchase.")
    elif len(real) < len(cells):
        sentences.append("Simulated lanes take no part in this recommendation.")
    return Recommendation(headline, sentences, decided.lane)
