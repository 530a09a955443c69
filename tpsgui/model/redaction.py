"""What is kept out of files: secrets always, and on request any text of a prompt or reply.

Private mode removes that text as a run is saved, and `--withhold-prompts` as it is read, both with
the functions here. Timings, counts, request ids and plain settings stay.
"""

import hmac
import re
import secrets
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import Continuation, End, Event, Finish, Headers, Text, Usage
from tpsgui.measure.masked import edited_prompt, masked_lane
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.model.plan import Plan, PlanLane
from tpsgui.model.results import Sample
from tpsgui.model.run import Outcome, Run
from tpsgui.prompts.prompt import Message, Prompt
from tpsgui.system.secrets import SecretFinder
from tpsgui.text.failures import failure_message

WITHHELD = "(withheld)"
WITHHELD_FIELD = "withheld"
"""In a private lane's extra JSON, in place of what was left out. It is not for sending."""
REQUEST_ID_HEADER = re.compile(r"request-?id|trace-id|correlation-id")

_WITHHELD_CAUSE = "The message is withheld, since it can quote a prompt"
# Extra JSON can hold text under any name, so only settings that are known to hold none stay.
_PLAIN_SETTING = re.compile(
    r"top_p|top_k|min_p|seed|temperature|frequency_penalty|presence_penalty|service_tier|speed"
    r"|reasoning|reasoning_effort|effort|verbosity|think|thinking|type|enabled|budget_tokens"
    r"|chat_template_kwargs|enable_thinking|provider|sort|allow_fallbacks|options|num_ctx|num_gpu"
    r"|num_thread|keep_alive|cache_prompt|ignore_eos"
)
# Never saved, so that a guess at the withheld fields cannot be tested.
_SALT = secrets.token_bytes(32)


def with_edited_lanes(plan: Plan, edit: Callable[[Lane], Lane]) -> Plan:
    def edited(given: str | PlanLane, lane: PlanLane) -> str | PlanLane:
        if (new := edit(lane.as_lane())) == lane.as_lane():
            return given
        if isinstance(given, str):
            return new.spec
        return replace(lane, lane=new.spec, label=new.label, note=new.note, extra=new.extra)

    if plan.checks and plan.checks.judge and plan.judge:
        judge = edited(plan.checks.judge, plan.judge)
        plan = replace(plan, checks=replace(plan.checks, judge=judge))
    return replace(plan, lanes=list(map(edited, plan.lanes, plan.plan_lanes)))


def with_edited_prompts(plan: Plan, edit: Callable[[str], str]) -> Plan:
    """Passes every text of the plan that is sent as part of a prompt through `edit`."""

    def edited(lane: str | PlanLane) -> str | PlanLane:
        if isinstance(lane, str):
            return lane
        return replace(lane, earlier=edited_prompt(Prompt("", earlier=lane.earlier), edit).earlier)

    workload = plan.workload
    workload = replace(workload, prompt=edit(workload.prompt), system=edit(workload.system))
    if workload.request:
        workload = replace(workload, request=edited_prompt(workload.request, edit))
    return replace(plan, workload=workload, lanes=list(map(edited, plan.lanes)))


def masked_plan(plan: Plan, finder: SecretFinder) -> Plan:
    plan = with_edited_lanes(plan, lambda lane: masked_lane(lane, finder))
    return replace(with_edited_prompts(plan, finder.text), title=finder.text(plan.title))


def without_folders(plan: Plan) -> Plan:
    """Folders name their user, and mean nothing on another computer."""
    names = plan.workload.file_names
    results = PureWindowsPath(plan.workload.tool_results).name
    return replace(plan, workload=replace(plan.workload.with_files(names), tool_results=results))


def plan_without_text(plan: Plan) -> Plan:
    def withheld(text: str) -> str:
        return text and WITHHELD

    def bare(lane: str | PlanLane) -> str | PlanLane:
        if isinstance(lane, str):
            return lane
        earlier = tuple(Message(message.role, WITHHELD) for message in lane.earlier)
        return replace(lane, extra=extra_without_text(lane.extra), earlier=earlier)

    request, file = (
        plan.workload.request and Prompt(WITHHELD),
        withheld("".join(plan.workload.files)),
    )
    results = withheld(plan.workload.tool_results)
    workload = replace(plan.workload, request=request, prompts=file, tool_results=results)
    plan = replace(plan, workload=workload)
    if checks := plan.checks:
        checks = replace(
            checks,
            contains=withheld(checks.contains),
            pattern=withheld(checks.pattern),
            judge=checks.judge and bare(checks.judge),
        )
    return replace(
        with_edited_prompts(plan, withheld), lanes=list(map(bare, plan.lanes)), checks=checks
    )


def run_without_text(run: Run) -> Run:
    return replace(run, private=True, plan=plan_without_text(run.plan))


def sample_without_text(sample: Sample) -> Sample:
    if sample.error is None:
        return sample
    end = End(0.0, "error", sample.error_kind, _WITHHELD_CAUSE)
    return replace(sample, error=failure_message(end))


def outcome_without_text(outcome: Outcome) -> Outcome:
    request = replace(outcome.request, marker="")
    return replace(outcome, request=request, timeline=timeline_without_text(outcome.timeline))


def timeline_without_text(timeline: Timeline) -> Timeline:
    return replace(
        timeline,
        lane=replace(timeline.lane, extra=extra_without_text(timeline.lane.extra)),
        prompt=timeline.prompt.without_text(),
        typed_prompt=None,
        prompt_tokens=Tally(timeline).prompt_tokens or None,
        earlier_steps=[*map(timeline_without_text, timeline.earlier_steps)],
        events=[_event(event) for event in timeline.events if not isinstance(event, Continuation)],
    )


def _is_plain(name: str, value: Any) -> bool:
    if name == "model":
        return isinstance(value, str) and bool(re.fullmatch(r"[\w./:@-]{1,200}", value))
    if not _PLAIN_SETTING.fullmatch(name) or isinstance(value, list):
        return False
    if isinstance(value, dict):
        return all(_is_plain(*field) for field in value.items())
    return not isinstance(value, str) or (value.isascii() and value.isalnum() and len(value) <= 12)


def extra_without_text(extra: dict[str, Any]) -> dict[str, Any]:
    """A mark stands for what is left out, so that the leaderboard tells such lanes apart."""
    kept = {name: value for name, value in extra.items() if _is_plain(name, value)}
    if WITHHELD_FIELD in extra:  # it has been through here before
        kept[WITHHELD_FIELD] = str(extra[WITHHELD_FIELD])[:8]
    elif len(kept) < len(extra):
        whole = msgspec.json.encode(extra, order="sorted")
        kept[WITHHELD_FIELD] = hmac.digest(_SALT, whole, "sha256")[:4].hex()
    return kept


def _event(event: Event) -> Event:
    match event:
        case Text():
            return replace(event, text="")
        case Headers():
            ids = {k: v for k, v in event.headers.items() if REQUEST_ID_HEADER.search(k)}
            return replace(event, headers=ids)
        case Usage():
            return replace(event, raw_json="{}")
        case Finish():
            return replace(event, reason=event.kind)
        case End(cause=str()):
            return replace(event, cause=_WITHHELD_CAUSE)
    return event
