"""Where a provider lists its models, and how the list is laid out and paged."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

import msgspec

from tpsgui.protocols.errors import StreamError, error_text
from tpsgui.protocols.fields import at, list_at, string_at, well_formed
from tpsgui.system.addresses import add_path, origin


@dataclass(frozen=True)
class ModelPage:
    names: list[str]
    next_url: str | None = None


class ModelList(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    path: str = "/models"
    from_origin: bool = False
    """The path follows the host, not the base URL."""
    entries: str = "data"
    name: str = "id"
    prefix: str = ""
    """Taken off each name."""
    only: dict[str, tuple[str, ...]] = {}
    """An entry that has one of these fields is kept only if it holds one of the values."""
    hidden: str = ""
    """A pattern for the names of models that cannot race, such as speech and embedding models."""
    cursor: str = ""
    """The field that leads to the next page, sent back as the parameter below."""
    cursor_parameter: str = ""

    def url(self, base_url: str) -> str:
        return add_path(origin(base_url) if self.from_origin else base_url, self.path)

    def page(self, body: object, url: str) -> ModelPage:
        """`url` is that of the first page."""
        if at(body, "error"):
            raise StreamError("bad_response", error_text(body))
        entries = list_at(body, self.entries) or list_at(body)  # Together sends a bare array
        names = [string_at(entry, self.name) for entry in entries if self._is_wanted(entry)]
        cursor = well_formed(string_at(body, self.cursor))
        more = cursor and at(body, "has_more") is not False
        return ModelPage(
            [well_formed(name).removeprefix(self.prefix) for name in names if name],
            add_path(url, "?" + urlencode({self.cursor_parameter: cursor})) if more else None,
        )

    def hides(self, model: str) -> bool:
        return bool(self.hidden and re.search(self.hidden, model, re.IGNORECASE))

    def _is_wanted(self, entry: object) -> bool:
        if self.hides(string_at(entry, self.name)):
            return False
        return all(
            any(value in wanted for value in list_at(entry, field) or [at(entry, field)])
            for field, wanted in self.only.items()
            if at(entry, field) is not None
        )
