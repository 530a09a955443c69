"""A benchmark as it is saved and exported. The schema's and the export's versions cover these."""

import dataclasses
from datetime import datetime
from pathlib import PureWindowsPath

import msgspec
from msgspec.structs import replace

from tpsgui.bench.plans.layout import Slot, prompt_index
from tpsgui.bench.plans.masked import masked_plan
from tpsgui.bench.plans.plan import Plan, PlanLane
from tpsgui.bench.results import Heading, Sample
from tpsgui.measure.events import Seconds
from tpsgui.measure.failures import failure_message
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.protocols.base import Call
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.protocols.sent_prompt import sent_prompt
from tpsgui.store.privacy import extra_without_text, timeline_without_text
from tpsgui.system.secrets import SecretFinder

WITHHELD = "(withheld)"


class Request(msgspec.Struct, frozen=True):
    """One that ran to its end."""

    slot: Slot
    body: int
    """Which of the run's prompts follows the opening, which is all that the timeline holds."""
    attempted_s: float
    waited_s: Seconds
    """From the attempt to its end. Both matter only for a request that never left."""
    failed_checks: tuple[str, ...]
    timeline: Timeline

    def without_text(self) -> "Request":
        return replace(self, timeline=timeline_without_text(self.timeline))

    def sample(self, plan: Plan, tally: Tally | None = None) -> Sample:
        tally = tally or Tally.of(self.timeline)
        sent, end = tally.sent, tally.end
        assert end
        started = datetime.fromisoformat(sent.started_at) if sent else None
        return Sample(
            **self.slot._asdict(),
            prompt_index=prompt_index(plan, self.slot),
            started_s=started.timestamp() if started else self.attempted_s,
            duration_s=_served_s(tally) if sent else self.waited_s,
            figures=figures_of(tally),
            error_kind=end.error_kind,
            error=failure_message(end),
            standard_output_tokens=round(tally.text.total()),
            returned_model=tally.detail.model,
            upstream=tally.detail.upstream,
            cost=self.timeline.cost,
            failed_checks=self.failed_checks,
        )


def _served_s(tally: Tally) -> float:
    """An ending is stamped when we get to it. Our backlog must not pass for the server's load."""
    assert tally.end
    refused = tally.headers and tally.headers.status >= 300
    if not (tally.succeeded or refused):
        return tally.end.at_s
    stamped = (tally.headers, tally.usage, tally.finish)
    stamps_s = [*tally.text.times_s[-1:], *(event.at_s for event in stamped if event)]
    return max(stamps_s, default=tally.end.at_s)


def with_prompt(timeline: Timeline, plan: Plan, body: str, lane: int) -> Timeline:
    """A system prompt is the first thing that a cache sees, so it gets the opening too."""
    opening, system = timeline.prompt.text, plan.workload.system
    typed = timeline.typed_prompt or timeline.prompt
    prompt = replace(typed, text=opening + body, system=system and opening + system)
    if earlier := plan.plan_lanes[lane].earlier:
        first = replace(earlier[0], text=opening + earlier[0].text)
        prompt = replace(prompt, text=body, earlier=(first, *earlier[1:]))
    if timeline.typed_prompt is None:
        return replace(timeline, prompt=prompt)
    protocol = PROTOCOLS[timeline.protocol]
    request = protocol.request(Call(timeline.endpoint, timeline.lane.model, prompt))
    sent = sent_prompt(prompt, request.body, timeline.lane.extra, protocol)
    sent = replace(sent, max_tokens=timeline.prompt.max_tokens)  # its field depends on the vendor
    return replace(timeline, prompt=sent, typed_prompt=prompt)


def masked_heading(heading: Heading, finder: SecretFinder) -> Heading:
    plan = masked_plan(heading.plan, finder)
    lanes = [
        dataclasses.replace(lane, label=finder.url(lane.label), endpoint=finder.url(lane.endpoint))
        for lane in heading.lanes
    ]
    return replace(heading, plan=plan, lanes=lanes)


def heading_without_text(heading: Heading) -> Heading:
    if heading.private:
        return heading
    return replace(heading, private=True, plan=bare_plan(heading.plan))


def bare_plan(plan: Plan) -> Plan:
    """Without any text that could quote a prompt."""
    workload, checks = plan.workload, plan.checks
    return replace(
        plan,
        lanes=[lane if isinstance(lane, str) else _bare_lane(lane) for lane in plan.lanes],
        workload=replace(
            workload, prompt=workload.prompt and WITHHELD, system=workload.system and WITHHELD
        ),
        checks=checks
        and replace(
            checks, contains=checks.contains and WITHHELD, pattern=checks.pattern and WITHHELD
        ),
    )


def _bare_lane(lane: PlanLane) -> PlanLane:
    earlier = tuple(replace(message, text=WITHHELD) for message in lane.earlier)
    return replace(lane, extra=extra_without_text(lane.extra), earlier=earlier)


def without_folders(plan: Plan) -> Plan:
    """Folders name their user, and mean nothing on another computer."""
    name = PureWindowsPath(plan.workload.prompts).name  # it splits at either kind of slash
    return replace(plan, workload=replace(plan.workload, prompts=name))
