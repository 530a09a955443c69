"""Saving races as their lanes end, on a thread that keeps the disk away from the event loop."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

from tpsgui.measure.record import RaceRecord
from tpsgui.store.history import History
from tpsgui.store.privacy import without_text
from tpsgui.store.settings import Settings, settings_file
from tpsgui.store.text import one_line
from tpsgui.system.errors import UserError


@dataclass(frozen=True)
class Keeping:
    location: str = ""
    private: bool = False


def keeping_for(location: str | None, private: bool, notify: Callable[[str], None]) -> Keeping:
    """What one command asks for goes before the settings."""
    try:
        settings = settings_file(notify).load()
    except UserError as error:
        notify(f"{error} In case it asks for private mode, this race is saved without its text.")
        settings = Settings(private=True)
    place = settings.location if location is None else location
    return Keeping(one_line(place), private or settings.private)


class Saver:
    def __init__(
        self, history: History, notify: Callable[[str], None], on_saved: Callable[[], None]
    ) -> None:
        self._history = history
        self._notify = notify
        self._on_saved = on_saved
        self._lock = threading.Lock()
        self._waiting: dict[str, tuple[RaceRecord, bool]] = {}
        self._thread: threading.Thread | None = None
        self._failed_ids: set[str] = set()

    def save(self, record: RaceRecord, private: bool) -> None:
        """A later record of a race holds all that an earlier one did, so it takes its place."""
        with self._lock:
            self._waiting[record.id] = (record, private)
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="saver", daemon=False)
                self._thread.start()

    def flush(self) -> None:
        if thread := self._thread:
            thread.join()

    def _work(self) -> None:
        while waiting := self._take():
            record, private = waiting
            try:
                self._history.save(without_text(record) if private else record)
                self._on_saved()
            except Exception as error:  # whatever it is, later races must still be saved
                if record.id not in self._failed_ids:
                    self._failed_ids.add(record.id)
                    self._notify(
                        f"This race was not saved. {error} "
                        "The result can still be exported from the window, or printed with --json."
                    )

    def _take(self) -> tuple[RaceRecord, bool] | None:
        with self._lock:
            if self._waiting:
                return self._waiting.pop(next(iter(self._waiting)))
            self._thread = None
            return None
