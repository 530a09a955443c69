"""When two requests count as the same lane, or as the same question."""

import hashlib

import msgspec

from tpsgui.measure.timeline import Timeline


def _digest(*parts: object) -> bytes:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).digest()[:16]


def lane_key(timeline: Timeline) -> str:
    """Labels, notes, token limits and temperature do not change a lane's speed."""
    lane = timeline.lane
    where = (timeline.simulated, lane.provider, timeline.endpoint)
    return _digest(*where, lane.model, lane.effort, lane.upstream, lane.extra).hex()


def lane_title(timeline: Timeline) -> str:
    lane = timeline.lane
    settings = (
        lane.effort and f"effort {lane.effort}",
        lane.upstream and f"via {lane.upstream}",
        msgspec.json.encode(lane.extra, order="sorted").decode()[:80] if lane.extra else "",
    )
    return " · ".join(filter(None, (f"{lane.provider}/{lane.sent_model}", *settings)))


def question_key(timeline: Timeline) -> bytes | None:
    """None for a private timeline, which has no prompt."""
    prompt = timeline.prompt
    asked = (prompt.system, prompt.messages, *prompt.tools, *filter(None, [prompt.answer_schema]))
    return _digest(timeline.simulated, *asked) if prompt.has_content else None
