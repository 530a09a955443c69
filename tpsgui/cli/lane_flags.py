"""The lanes and options that `race` and `check` take from their flags."""

import argparse
import dataclasses
from collections.abc import Sequence

from msgspec.structs import replace

from tpsgui.cli.output import say
from tpsgui.measure.timeline import Lane
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import key_from_environment
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.provider import DEMO
from tpsgui.run.extra_json import parse_extra
from tpsgui.run.setup import DEFAULT_TIMEOUT_S, Options
from tpsgui.run.targets import providers_of
from tpsgui.store.settings import LineUp, settings_file
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError


def _saved_line_up(name: str) -> LineUp:
    saved = settings_file(say).load().line_ups
    if name not in saved:
        raise UserError(f'There is no line-up "{name}". Saved: {", ".join(saved) or "none"}.')
    return saved[name]


def lanes_from(arguments: argparse.Namespace, catalog: Catalog) -> list[Lane]:
    if not (arguments.lane or arguments.line_up or arguments.model):
        raise UserError("Name at least one --lane, such as --lane demo/sprinter, or a --model.")
    lanes = [parse_lane(spec) for spec in arguments.lane]
    for query in arguments.model:
        from tpsgui.cli.hosts import lanes_for_model  # slow to load

        lanes += [lane for lane in lanes_for_model(query) if lane not in lanes]
    routed = [each.can_pin_upstream for each in providers_of(lanes, catalog)] if lanes else []
    if arguments.upstream and not any(routed):
        raise UserError("--upstream is for OpenRouter and Hugging Face lanes, and there is none.")
    extra = parse_extra(arguments.extra)
    lanes = [
        replace(
            lane,
            effort="" if lane.provider == DEMO else arguments.effort or "",
            upstream=arguments.upstream or "" if can_pin else "",
            extra=extra,
        )
        for lane, can_pin in zip(lanes, routed, strict=True)
    ]
    if arguments.line_up:
        saved = _saved_line_up(arguments.line_up)
        lanes = saved.lanes + lanes
        arguments.one_at_a_time |= saved.one_at_a_time
    providers_of(lanes, catalog)
    return lanes


def options_from(arguments: argparse.Namespace, lanes: Sequence[Lane]) -> Options:
    timeout_s = arguments.timeout or DEFAULT_TIMEOUT_S
    if arguments.key_env is None:
        return Options(timeout_s)
    origins = sorted({origin(lane.base_url) for lane in lanes if lane.base_url})
    if not origins:
        raise UserError("--key-env is for lanes with a URL, and there is none.")
    if len(origins) > 1:
        raise UserError(
            f"--key-env would send one key to several origins: {', '.join(origins)}. "
            "Save each with its own key, using `tpsgui providers add`."
        )
    return Options(timeout_s, key_from_environment(arguments.key_env), origins[0])


def saved_run_options(arguments: argparse.Namespace, lanes: Sequence[Lane]) -> Options:
    """For the commands that save what they run, and so take --location and --private."""
    options = options_from(arguments, lanes)
    return dataclasses.replace(options, location=arguments.location, private=arguments.private)
