"""A versioned JSON file that the window and terminals can all change."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from tpsgui.system.errors import UserError
from tpsgui.system.files import keep_aside
from tpsgui.system.privacy import make_folder, private_lock, write_private


class Versioned(msgspec.Struct):
    version: int = 1


Content = TypeVar("Content", bound=Versioned)


class JsonFile(Generic[Content]):
    def __init__(self, path: Path, kind: type[Content], notify: Callable[[str], None]) -> None:
        self.path = path
        self._kind = kind
        self._notify = notify

    def load(self) -> Content:
        """The content, or defaults if there is no file. A damaged file is kept aside."""
        try:
            return self._read()
        except OSError as error:
            raise UserError(f"Cannot read {self.path}: {error.strerror}.") from error

    @contextmanager
    def editing(self) -> Iterator[Content]:
        """Yield the latest content under a lock, and save what the block made of it."""
        try:
            make_folder(self.path.parent)
            with private_lock(self.path.with_suffix(".lock"), 5):
                content = self._read()
                yield content
                write_private(self.path, msgspec.json.format(msgspec.json.encode(content)))
        except OSError as error:
            raise UserError(f"Cannot save {self.path}: {error.strerror or error}.") from error

    def _read(self) -> Content:
        if not self.path.exists():
            return self._kind()
        try:
            text = self.path.read_text(encoding="utf-8-sig")
            if msgspec.json.decode(text, type=Versioned).version > self._kind().version:
                raise UserError(
                    f"{self.path} is from a newer tpsgui and was left untouched. Upgrade tpsgui."
                )
            return msgspec.json.decode(text, type=self._kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            kept = keep_aside(self.path)
            self._notify(f"{self.path.name} is damaged ({error}). It was kept as {kept}.")
            return self._kind()
