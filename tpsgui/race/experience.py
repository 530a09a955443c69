"""What earlier replies say about the next one, for its finish estimate."""

from collections import deque

from tpsgui.measure.estimate import asked_tokens, reply_of
from tpsgui.measure.snapshot import Progress
from tpsgui.measure.timeline import Evidence, Lane, Reply, Timeline

_REMEMBERED_REPLIES = 200
_MOST_EVIDENCE = 8


class Experience:
    def __init__(self) -> None:
        self._replies: deque[tuple[Lane, int, Reply]] = deque(maxlen=_REMEMBERED_REPLIES)

    def learn(self, lane: Progress) -> None:
        if reply := reply_of(lane.tally):
            self._replies.append((lane.timeline.lane, _question(lane.timeline), reply))

    def evidence_for(self, timeline: Timeline) -> Evidence:
        question = _question(timeline)
        known = [(lane, reply) for lane, asked, reply in self._replies if asked == question]
        return Evidence(
            tuple(reply for lane, reply in known if lane == timeline.lane)[-_MOST_EVIDENCE:],
            tuple(reply for lane, reply in known if lane != timeline.lane)[-_MOST_EVIDENCE:],
            asked_tokens=asked_tokens(timeline.prompt.text),
            max_tokens=timeline.prompt.max_tokens,
        )


def _question(timeline: Timeline) -> int:
    return hash((timeline.simulated, timeline.prompt.system, timeline.prompt.messages))
