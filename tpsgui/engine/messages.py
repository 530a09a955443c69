"""What passes over the pipes to and from the measuring process."""

import msgspec

from tpsgui.measure.events import Event
from tpsgui.measure.figures import Figures
from tpsgui.measure.timeline import Timeline
from tpsgui.protocols.base import Adaptation

MOST_AHEAD_S = 3.5
"""No connection waits longer for its request to fall due, since servers close idle ones."""
FIRST_AHEAD_S = 1.0
"""A request connects this long before it is due, until connecting has been timed."""
EARLY_CONNECT_GAP_S = 0.01
"""Between the connections that are opened before a load starts."""


class Packing(msgspec.Struct):
    """Asks the measuring process to count a reply, pack its text and work out its figures."""

    timeline: Timeline
    """What was asked, without the prompt's text."""
    private: bool


class Job(msgspec.Struct):
    """One request to measure. It holds keys, so it is never printed or stored."""

    url: str
    headers: dict[str, str]
    body: bytes
    protocol: str
    model: str
    secrets: list[str]
    timeout_s: float
    watched: bool = True
    """If false, what follows the first text is reported once, with the `End` event."""
    due_clock_s: float | None = None
    """Send at this `perf_counter` time, or as soon after it as possible."""
    after: int | None = None
    """Send when the job with this id has succeeded. If it did not, end unsent, as cancelled."""
    most_tokens: int | None = None
    """Close the stream once its text passes this many standard tokens. It then ends as "ok"."""
    packing: Packing | None = None
    adaptations: list[Adaptation] = []
    """What another process has found that this model needs."""

    @property
    def is_scheduled(self) -> bool:
        return self.due_clock_s is not None or self.after is not None

    def __repr__(self) -> str:
        return f"Job({self.protocol}, {self.model})"


class Start(msgspec.Struct, tag=True):
    """Jobs by id. Those that are not scheduled share a start gate."""

    jobs: dict[int, Job]


class Cancel(msgspec.Struct, tag=True):
    job_ids: list[int]
    unsent_only: bool = False


class LoadVocabulary(msgspec.Struct, tag=True):
    """For jobs with `packing`. An empty batch answers it."""


Command = Start | Cancel | LoadVocabulary


class Report(msgspec.Struct):
    job_id: int
    events: list[Event]
    sent_clock_s: float | None = None
    """Beside a `Sent` event: its `perf_counter` time, which all processes share."""
    wait_s: float = 0.0
    """Beside an `End` event: the wait that the body of the server's error asked for."""
    suspended: bool = False
    """Beside an `End` event: the process was frozen, or the computer slept, during the request."""
    lost: bool = False
    """Beside an `End` event: the process itself ended, so the parent made this report."""
    adaptations: list[Adaptation] = []
    """Beside an `End` event: the changes that the request was sent with."""
    packed_texts: list[bytes] = []
    """With `packing`: for each text event, the JSON of the events that it joins."""
    figures: Figures | None = None
    """With `packing`, beside an `End` event."""
