"""What earlier replies say about the next one, for its finish estimate."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from statistics import median, median_low

from tpsgui.measure.estimate import asked_tokens, reply_of
from tpsgui.measure.timeline import Evidence, Reply, Timeline
from tpsgui.model.run import Run
from tpsgui.run.executor import LiveRequest
from tpsgui.store.history import History
from tpsgui.store.identity import lane_key, question_key
from tpsgui.store.leaderboard import PastReply
from tpsgui.system.errors import UserError

_REMEMBERED_REPLIES = 200
_MOST_EVIDENCE = 8


class Experience:
    def __init__(self, history: History) -> None:
        self._history = history
        # The history lacks a private race's question, and races that could not be saved.
        self._recent: deque[PastReply] = deque(maxlen=_REMEMBERED_REPLIES)

    def learn(self, run: Run, lane: LiveRequest) -> None:
        if not lane.timeline.prompt.max_steps and (reply := reply_of(lane.tally)):
            place = (run.created_s, run.id, lane.request.key)
            keys = (lane_key(lane.timeline), question_key(lane.timeline))
            self._recent.append(PastReply(*place, *keys, reply))

    def evidence(self, timelines: Sequence[Timeline]) -> Iterator[Evidence]:
        """For each in turn. Waits for the disk."""
        keys = [(lane_key(timeline), question_key(timeline)) for timeline in timelines]
        saved = []
        with suppress(UserError):  # saving the race will tell of it
            saved = self._history.past_replies(keys, _MOST_EVIDENCE)
        once_each = {(p.race_id, p.request_key): p for p in (*saved, *self._recent.copy())}
        known = sorted(once_each.values(), key=lambda past: (past.created_s, past.request_key))
        for timeline, (lane, question) in zip(timelines, keys, strict=True):
            asked = [past for past in known if past.question_key == question]
            yield Evidence(
                _latest([past for past in asked if past.lane_key == lane]),
                _latest([past for past in asked if past.lane_key != lane]),
                _typical(_latest([past for past in known if past.lane_key == lane])),
                asked_tokens(timeline.prompt.text),
                timeline.prompt.max_tokens,
            )


def _latest(replies: list[PastReply]) -> tuple[Reply, ...]:
    return tuple(past.reply for past in replies[-_MOST_EVIDENCE:])


def _typical(replies: tuple[Reply, ...]) -> Reply | None:
    if not replies:
        return None
    rates = [reply.tokens_per_s for reply in replies if reply.tokens_per_s]
    return Reply(
        median_low(reply.answer_tokens for reply in replies),
        median_low(reply.reasoning_tokens for reply in replies),
        median(reply.first_answer_s for reply in replies),
        median(rates) if rates else None,
    )
