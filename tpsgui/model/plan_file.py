"""Plans as TOML files, and what a plan must be like beyond its types."""

import difflib
import json
import math
import re
import sys
import tomllib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, get_args

import msgspec
import tomli_w
from msgspec.structs import replace

from tpsgui.model.checks import compiled
from tpsgui.model.loads import load_of
from tpsgui.model.passes import planned_requests
from tpsgui.model.plan import (
    MAX_REQUESTS,
    ArrivalPattern,
    Checks,
    Plan,
    PlanLane,
    Schedule,
    Slo,
    Workload,
)
from tpsgui.model.redaction import masked_plan
from tpsgui.prompts.prompt import Prompt
from tpsgui.system.errors import UserError
from tpsgui.system.files import write_whole
from tpsgui.system.limits import MAX_LANES, MAX_PROMPT_BYTES, MB
from tpsgui.system.masks import salted
from tpsgui.system.secrets import SecretFinder

VERSION = 1

_LARGEST_FILE_BYTES = 2 * MAX_PROMPT_BYTES
_TABLES = {"workload": Workload, "slo": Slo, "checks": Checks, "schedule": Schedule}
_KEYS = {
    "at the top": Plan.__struct_fields__,
    "under [workload.request]": tuple(k for k in Prompt.__struct_fields__ if k != "max_steps"),
    "in a lane": PlanLane.__struct_fields__,
    **{f"under [{name}]": kind.__struct_fields__ for name, kind in _TABLES.items()},
}
_PLAIN_WORDS = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "Invalid enum value": "There is no choice",
    ">=": "of at least",
    "<=": "of at most",
    " > ": " above ",
    " < ": " below ",
}


def read_plan(path: Path) -> Plan:
    """The path "-" is standard input, whose files are relative to the working folder."""
    is_piped = str(path) == "-"
    name = "The plan" if is_piped else path
    try:
        with nullcontext(sys.stdin.buffer) if is_piped else path.open("rb") as file:
            data = file.read(_LARGEST_FILE_BYTES + 1)
        if len(data) > _LARGEST_FILE_BYTES:
            raise UserError(f"It is over the {_LARGEST_FILE_BYTES // MB} MB limit for a plan.")
        plan = _plan_of(tomllib.loads(salted(data.decode("utf-8-sig"))))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid TOML: {error}.") from None
    except UserError as error:
        raise UserError(f"{name}: {error}") from None

    def absolute(name: str) -> str:
        with suppress(RuntimeError):  # a name that starts with ~ and is nobody's home
            name = str(Path(name).expanduser())
        return str(path.absolute().parent / name)

    return _with_files(plan, absolute)


def checked(plan: Plan) -> Plan:
    """Building a `Plan` checks nothing, so this holds it to the rules of a file."""
    return _plan_of(msgspec.to_builtins(plan))


def write_plan(plan: Plan, path: Path) -> None:
    def portable(name: str) -> str:
        file, folder = Path(name).absolute(), path.absolute().parent
        inside = file.is_relative_to(folder)  # then the two can be moved together
        return (file.relative_to(folder) if inside else file).as_posix()

    plan = _with_files(masked_plan(checked(plan), SecretFinder()), portable)
    try:
        write_whole(path, plan_text(plan).encode())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error


def plan_text(plan: Plan) -> str:
    """As TOML, just as it is: mask its secrets first."""
    fields = {"version": VERSION, "prefer": plan.prefer} | json.loads(msgspec.json.encode(plan))
    try:
        return tomli_w.dumps(fields)
    except TypeError:
        raise UserError("A lane's extra JSON holds null, which a plan file cannot.") from None


def spell_out_cached(fields: dict[str, Any]) -> None:
    """In a plan's fields, `cached = true` is another way to write `cache = "exact"`."""
    if not isinstance(workload := fields.get("workload"), dict):
        return
    if not isinstance(cached := workload.pop("cached", False), bool):
        raise UserError('"workload.cached" is wrong. Expected true or false.')
    if cached and workload.setdefault("cache", "exact") != "exact":
        raise UserError('[workload] has cached = true, which means cache = "exact". Keep one.')


def _with_files(plan: Plan, edit: Callable[[str], str]) -> Plan:
    """Passes the name of each file that the plan reads through `edit`."""
    workload = plan.workload.with_files(list(map(edit, plan.workload.files)))
    system, results = (n and edit(n) for n in (workload.system_file, workload.tool_results))
    return replace(plan, workload=replace(workload, system_file=system, tool_results=results))


def _plan_of(fields: dict[str, Any]) -> Plan:
    version = fields.get("version", VERSION)
    if isinstance(version, int) and version > VERSION:
        raise UserError(f"The plan has version {version}, from a newer tpsgui. Upgrade tpsgui.")
    spell_out_cached(fields)
    _check_keys(fields, "at the top")
    for name in _TABLES:
        _check_keys(fields.get(name), f"under [{name}]")
    if isinstance(workload := fields.get("workload"), dict):
        _check_keys(workload.get("request"), "under [workload.request]")
    lanes = fields.get("lanes")
    if not lanes or not isinstance(lanes, list):
        raise UserError('A plan needs a list of lanes, as in lanes = ["demo/sprinter"].')
    if len(lanes) > MAX_LANES:
        raise UserError(f"The limit is {MAX_LANES} lanes, and the plan has {len(lanes)}.")
    judge = checks.get("judge") if isinstance(checks := fields.get("checks"), dict) else None
    for lane in (*lanes, judge):
        _check_keys(lane, "in a lane")
    if isinstance(rate := fields.get("rate"), str) and rate != "search":
        raise UserError('"rate" is wrong. Give requests a second, a list of them, or "search".')
    if fields.get("arrivals", "poisson") not in get_args(ArrivalPattern):
        raise UserError('"arrivals" is wrong. Give "poisson", "constant" or "trace".')
    if "rate" in fields and "concurrency" in fields:
        raise UserError('Give "rate" or "concurrency", not both.')
    try:
        plan = msgspec.convert(fields, Plan)
        msgspec.json.encode(plan)
    except msgspec.ValidationError as error:
        raise UserError(_in_plain_words(str(error))) from None
    except UnicodeEncodeError:
        raise UserError("The plan holds something that is not valid UTF-8 text.") from None
    _check_lanes(plan)
    if plan.max_rate and plan.rate != "search":
        raise UserError('"max_rate" is where a search stops, so it needs rate = "search".')
    load_of(plan).check()
    _check_sense(plan)
    return plan


def _check_keys(table: object, place: str) -> None:
    for key in table if isinstance(table, dict) else ():
        if key in _KEYS[place]:
            continue
        if homes := [home for home, keys in _KEYS.items() if key in keys and "." not in home]:
            advice = f"It belongs {' or '.join(homes)}."
        elif close := difflib.get_close_matches(key.lower(), _KEYS[place], 1):
            advice = f'Did you mean "{close[0]}"?'
        else:
            advice = f"The keys there are {', '.join(_KEYS[place])}."
        raise UserError(f'There is no key "{key}" {place}. {advice}')


def _in_plain_words(message: str) -> str:
    fault, _, place = message.partition(" - at `$.")
    if place == "workload.cache`":
        return '"workload.cache" must be "none", "prefix" or "exact".'
    fault = re.sub(r"(?<=\d)\.0\b", "", fault.replace(" | null", "").replace(" | ", "` or `"))
    for jargon, plain in _PLAIN_WORDS.items():
        fault = fault.replace(jargon, plain)
    return f'"{place.rstrip("`")}" is wrong. {fault}.'


def _check_lanes(plan: Plan) -> None:
    if sum(lane.incumbent for lane in plan.plan_lanes) > 1:
        raise UserError("Only one lane can have incumbent = true: the vendor in use today.")
    if plan.judge and (plan.judge.incumbent or plan.judge.earlier):
        raise UserError('"checks.judge" is not raced, so it takes no "incumbent" or "earlier".')
    for lane in (*plan.plan_lanes, *filter(None, [plan.judge])):
        name = SecretFinder().url(lane.as_lane().spec)
        roles = [message.role for message in lane.earlier]
        if roles != ["user", "assistant"] * (len(roles) // 2):
            raise UserError(
                f'"earlier" of {lane.lane} must hold pairs of messages: user, then assistant.'
            )
        if (lane.input_usd_per_million is None) != (lane.output_usd_per_million is None):
            raise UserError(f"Give {name} both input_usd_per_million and output_usd_per_million.")
        if lane.usd_per_hour is not None and lane.price:
            raise UserError(f"Give {name} usd_per_hour or prices for tokens, not both.")
        cache_prices = (lane.cached_input_usd_per_million, lane.cache_write_usd_per_million)
        if lane.price is None and cache_prices != (None, None):
            raise UserError(
                f"{name} has a price for cached tokens, so give it input_usd_per_million and "
                "output_usd_per_million too."
            )
        try:
            json.dumps(lane.extra, allow_nan=False)
        except (TypeError, ValueError):
            raise UserError(f'"extra" of {name} holds a value that JSON cannot.') from None


def _check_sense(plan: Plan) -> None:
    workload, slo, schedule = plan.workload, plan.slo, plan.schedule
    if plan.version < 1:
        raise UserError('"version" must be 1.')
    sources = [
        key
        for key in ("input_tokens", "prompts", "prompt", "request", "suite")
        if getattr(workload, key)
    ]
    if len(sources) > 1:
        raise UserError(f"[workload] has {' and '.join(sources)}. Keep one source of prompts.")
    if workload.is_task and not (workload.prompts or workload.request):
        raise UserError('An agent\'s task needs tools, so give [workload] "prompts" or "request".')
    if workload.is_task and load_of(plan).keeps_a_timetable:
        raise UserError('An agent\'s task is repeated in rounds. Give "concurrency", not a rate.')
    if workload.system and workload.system_file:
        raise UserError("[workload] has system and system_file. Keep one system prompt.")
    for key in ("field", "time_unit", "block_tokens"):
        if getattr(workload, key) and not workload.prompts:
            raise UserError(f'[workload] has "{key}" but no "prompts" file that it applies to.')
    if workload.prompts and not workload.files:
        raise UserError('"workload.prompts" names no file.')
    if slo and not (slo.first_answer_s or slo.ttft_s or slo.total_s or slo.tokens_per_s):
        raise UserError("[slo] needs one of first_answer_s, ttft_s, total_s and tokens_per_s.")
    if plan.checks:
        compiled(plan.checks.pattern)
    if plan.judge and not workload.prompts:
        raise UserError('"checks.judge" needs a file of prompts to judge: set "workload.prompts".')
    if schedule and schedule.every_minutes > schedule.for_hours * 60:
        raise UserError("[schedule] would never repeat: every_minutes is longer than for_hours.")
    endless = schedule and not math.isfinite(schedule.for_hours * 60 / schedule.every_minutes)
    if endless or planned_requests(plan) > MAX_REQUESTS:
        raise UserError(
            f"The plan is over the limit of {MAX_REQUESTS:,} requests. "
            "Lower its load, its rounds or duration, or how often it repeats."
        )
