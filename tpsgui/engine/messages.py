"""What passes over the pipes to and from the measuring process."""

import msgspec

from tpsgui.measure.events import Event

MOST_AHEAD_S = 3.5
"""No connection waits longer for its request to fall due, since servers close idle ones."""
FIRST_AHEAD_S = 1.0
"""A request connects this long before it is due, until connecting has been timed."""
EARLY_CONNECT_GAP_S = 0.01
"""Between the connections that are opened before a load starts."""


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


class Report(msgspec.Struct):
    job_id: int
    events: list[Event]
    sent_clock_s: float | None = None
    """Beside a `Sent` event: its `perf_counter` time, which all processes share."""
    wait_s: float = 0.0
    """Beside an `End` event: the wait that the body of the server's error asked for."""
    suspended: bool = False
    """Beside an `End` event: the process was frozen, or the computer slept, during the request."""
