"""What a benchmark's lanes are called wherever people read them. Data keeps their labels."""

import re
from collections.abc import Sequence

from tpsgui.model.plan import Plan
from tpsgui.model.run import Run
from tpsgui.providers.provider import DEMO
from tpsgui.text.phrases import marked

_SEPARATOR = " · "
_SPEC = re.compile(
    r"(?P<provider>[^/]+)/(?P<model>.+?)(?:@https?://(?P<host>[^/?\s]+)\S*)?(?P<number> #\d+)?"
)


def shared_model(plan: Plan) -> str:
    """The model, if several lanes all ask for the same one."""
    lanes = [each.as_lane() for each in plan.plan_lanes]
    models = {lane.sent_model for lane in lanes}
    return models.pop() if len(models) == 1 < len(lanes) and lanes[0].provider != DEMO else ""


def _forms(label: str, provider: str, provider_title: str, is_one_model: bool) -> list[str]:
    """The names that a lane with no label of the user's could go by, the best first."""
    found = _SPEC.fullmatch(label)
    if not found or found["provider"] != provider or provider == DEMO:
        return []
    model, host, number = found["model"], found["host"], found["number"] or ""
    titled = [provider_title] * is_one_model + [f"{provider_title}{_SEPARATOR}{model}{number}"]
    titled *= provider_title not in ("", host)
    return titled + [model + number, f"{model} at {host}{number}"] * bool(host)


def plan_names(plan: Plan, labels: Sequence[str], provider_titles: Sequence[str]) -> list[str]:
    """No two are alike, as no two labels are."""
    is_one_model = bool(shared_model(plan))
    forms = [
        [] if lane.label else _forms(label, lane.as_lane().provider, title, is_one_model)
        for lane, label, title in zip(plan.plan_lanes, labels, provider_titles, strict=True)
    ]
    taken = [*labels, *(form for own in forms for form in own)]
    return [
        next((form for form in own if taken.count(form) == 1), label)
        for own, label in zip(forms, labels, strict=True)
    ]


def lane_names(run: Run) -> list[str]:
    """Each says if its lane is simulated."""
    labels, titles = [each.label for each in run.lanes], [each.provider_title for each in run.lanes]
    names = plan_names(run.plan, labels, titles)
    return [marked(name, lane.simulated) for name, lane in zip(names, run.lanes, strict=True)]


def brief_names(names: Sequence[str]) -> list[str]:
    """For a chart: only the provider or only the model, if that tells the names apart."""
    whole = [name.removesuffix(marked("", simulated=True)) for name in names]
    providers = [name.partition(_SEPARATOR)[0] for name in whole]
    models = [name.rpartition(_SEPARATOR)[2] for name in whole]
    return next((each for each in (providers, models) if len(set(each)) == len(each)), whole)
