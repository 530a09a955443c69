"""What lanes are called wherever people read them: by what differs. Data keeps their labels."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.plan import Plan
from tpsgui.model.run import Run, RunLane
from tpsgui.providers.lanes import distinct
from tpsgui.providers.model_names import compare_models, parse_model, short_model
from tpsgui.providers.provider import DEMO
from tpsgui.text.phrases import marked, printable, shortened

SEPARATOR = " · "
_LONGEST_SETTING = 40


class _Entry(NamedTuple):
    lane: Lane
    host: str
    is_address: bool
    """The host has no name but its address."""


def _is_one_model(lanes: Sequence[Lane]) -> bool:
    models = {lane.sent_model for lane in lanes}
    return all(
        one == other or compare_models(one, other) == "same" for one in models for other in models
    )


def _leaves(fields: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{path}{name}.")
        else:
            yield path + name, value if isinstance(value, str) else json.dumps(value)


def _settings(lane: Lane) -> dict[str, str]:
    given = {
        "effort": lane.effort,
        "temperature": "" if lane.temperature is None else f"{lane.temperature:g}",
        "token limit": f"{lane.max_tokens:,}" if lane.max_tokens else "",
    }
    return given | {path: value for path, value in _leaves(lane.extra) if path != "model"}


def _by_model(lanes: Sequence[Lane], is_bare: bool) -> list[str]:
    models = [lane.sent_model for lane in lanes]
    if lanes[0].provider == DEMO:
        return [model.partition(":")[2] for model in models]
    variants = [] if is_bare else [parse_model(model).variant for model in models]
    forms = (variants, list(map(short_model, models)), models)
    return next(form for form in forms if len(set(form)) == len(set(models)))


def _by_upstream(lanes: Sequence[Lane], is_bare: bool) -> list[str]:
    unpinned = "any upstream" if is_bare else ""
    return [f"via {lane.upstream}" if lane.upstream else unpinned for lane in lanes]


def _by_setting(lanes: Sequence[Lane], is_bare: bool) -> list[str]:
    """The first setting that differs."""
    settings = list(map(_settings, lanes))
    for path in dict.fromkeys(path for own in settings for path in own):
        values = [shortened(own.get(path, ""), _LONGEST_SETTING) for own in settings]
        if len(set(values)) > 1:
            name = path.rpartition(".")[2].replace("_", " ")
            unset = f"default {name}" if is_bare else ""
            return [f"{name} {value}" if value else unset for value in values]
    return [""] * len(lanes)


def _by_note(lanes: Sequence[Lane], _is_bare: bool) -> list[str]:
    return [shortened(lane.note, _LONGEST_SETTING) for lane in lanes]


def _by_provider(lanes: Sequence[Lane], _is_bare: bool) -> list[str]:
    """One server can be reached by two protocols."""
    return [lane.provider for lane in lanes]


def _by_path(lanes: Sequence[Lane], _is_bare: bool) -> list[str]:
    return [urlsplit(lane.base_url).path for lane in lanes]


_Difference = Callable[[Sequence[Lane], bool], list[str]]
_DIFFERENCES = (_by_model, _by_upstream, _by_setting, _by_note, _by_provider)


def _told_apart(
    lanes: Sequence[Lane], name: str, differences: Sequence[_Difference]
) -> list[str] | None:
    """Adds to a name that several lanes share. None if nothing differs."""
    parts = next((p for by in differences if len(set(p := by(lanes, not name))) > 1), None)
    return parts and [SEPARATOR.join(filter(None, (name, part))) for part in parts]


def _host_and_model(host: str, model: str) -> str:
    return host if host.casefold() == model.casefold() else host + SEPARATOR + model


def _plain_names(entries: Sequence[_Entry]) -> list[str]:
    """By host and model alone. Empty for real lanes that share both."""
    real = [entry for entry in entries if entry.lane.provider != DEMO]
    hosts_differ = len({entry.host for entry in real}) > 1
    models_differ = not _is_one_model([entry.lane for entry in real])

    def name(entry: _Entry) -> str:
        lane, model = entry.lane, short_model(entry.lane.sent_model)
        if lane.provider == DEMO:
            return lane.model.partition(":")[0].replace("-", " ").capitalize()
        if not models_differ:
            return entry.host if hosts_differ else ""
        is_alone = sum(_is_one_model([lane, other.lane]) for other in real) == 1
        if not hosts_differ or (entry.is_address and is_alone):
            return model
        return _host_and_model(entry.host, model)

    return [entry.lane.label or name(entry) for entry in entries]


def _entries(lanes: Sequence[Lane], titles: Sequence[str], with_addresses: bool) -> list[_Entry]:
    entries, servers = [], dict[str, str]()
    for lane, title in zip(lanes, titles, strict=True):
        address = urlsplit(lane.base_url).netloc
        host = title or address or lane.provider
        is_address = host == address
        if is_address and not with_addresses:
            host = servers.setdefault(address, f"Server {len(servers) + 1}")
        entries.append(_Entry(lane, host, is_address))
    return entries


def names_of(
    lanes: Sequence[Lane], provider_titles: Sequence[str], with_addresses: bool = True
) -> list[str]:
    """The host where the model is the same, the model where the host is, else the setting.

    A label of the user's goes first, and no two names are alike. For an audience, a server that
    has only an address is given a number instead.
    """
    entries = _entries(lanes, provider_titles, with_addresses)
    differences = (*_DIFFERENCES, _by_path) if with_addresses else _DIFFERENCES
    names = _plain_names(entries)
    for _ in lanes:  # a pass that changes anything splits a group
        before = list(names)
        groups = defaultdict(list)
        for index, name in enumerate(names):
            if not lanes[index].label:
                groups[name].append(index)
        for name, indexes in groups.items():
            if len(indexes) == 1:
                continue
            longer = _told_apart([lanes[index] for index in indexes], name, differences)
            for index, new in zip(indexes, longer or (), strict=False):
                names[index] = new
        if names == before:
            break
    return distinct([name or _whole_name(e) for name, e in zip(names, entries, strict=True)])


def _whole_name(entry: _Entry) -> str:
    model = short_model(entry.lane.sent_model)
    return model if entry.is_address else _host_and_model(entry.host, model)


def beyond_name(name: str, facts: Iterable[str]) -> str:
    """For a subtitle: the facts about a lane that its name does not give."""
    said = name.partition(" #")[0].split(SEPARATOR)
    return SEPARATOR.join(printable(f) for f in facts if f and short_model(f) not in said)


def timeline_names(timelines: Sequence[Timeline], with_addresses: bool = True) -> list[str]:
    lanes, titles = [each.lane for each in timelines], [each.provider_title for each in timelines]
    return names_of(lanes, titles, with_addresses)


def saved_names(plan: Plan, run_lanes: Sequence[RunLane]) -> list[str]:
    lanes = [each.as_lane() for each in plan.plan_lanes]
    for index, (lane, saved) in enumerate(zip(lanes, run_lanes, strict=True)):
        if not saved.label.startswith(lane.provider + "/"):  # a race's plan may lack its labels
            lanes[index] = replace(lane, label=saved.label)
    return names_of(lanes, [each.provider_title for each in run_lanes])


def lane_names(run: Run) -> list[str]:
    """Each says if its lane is simulated."""
    pairs = zip(saved_names(run.plan, run.lanes), run.lanes, strict=True)
    return [marked(name, lane.simulated) for name, lane in pairs]


def shared_model(plan: Plan) -> str:
    """The model, if several real lanes all ask for it, in its shortest spelling."""
    lanes = [each.as_lane() for each in plan.plan_lanes]
    if len(lanes) < 2 or any(lane.provider == DEMO for lane in lanes) or not _is_one_model(lanes):
        return ""
    return printable(min((short_model(lane.sent_model) for lane in lanes), key=len))


def brief_names(names: Sequence[str]) -> list[str]:
    """For a chart: only the first part of each name or only the last, if that tells them apart."""
    whole = [name.removesuffix(marked("", simulated=True)) for name in names]
    firsts = [name.partition(SEPARATOR)[0] for name in whole]
    lasts = [name.rpartition(SEPARATOR)[2] for name in whole]
    return next((each for each in (firsts, lasts) if len(set(each)) == len(each)), whole)
