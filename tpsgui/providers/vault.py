"""Secrets in the system's keyring, or in memory where there is none. Calls may block."""

import uuid
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from tpsgui.providers.saved import SavedProviders
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.json_file import JsonFile
from tpsgui.system.masking import MASK
from tpsgui.system.masks import salted

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "tpsgui"
_SECURE_PRIORITY = 1  # keyring ranks the back ends that write plain files below this
_LONGEST_ENTRY = 600
"""Windows holds 1,280 UTF-16 units in an entry, and a character can take two."""
_IN_PARTS = "tpsgui secret in parts: "


def system_keyring() -> "KeyringBackend | None":
    import keyring  # slow to load, and most races need no key

    try:
        chosen = keyring.get_keyring()
        backends = getattr(chosen, "backends", [chosen])
        return next((backend for backend in backends if backend.priority >= _SECURE_PRIORITY), None)
    except Exception:  # each back end has its own way of saying that its service is missing
        return None


def _read(backend: "KeyringBackend", account: str) -> str | None:
    entry = backend.get_password(SERVICE, account)
    if not (accounts := _accounts_of_parts(entry)):
        return entry
    parts = [backend.get_password(SERVICE, each) for each in accounts]
    return None if None in parts else "".join(filter(None, parts))


def _write(backend: "KeyringBackend", account: str, secret: str) -> None:
    """The entry that names the parts is written last, so that a failure leaves the old secret."""
    outdated, entry = _accounts_of_parts(backend.get_password(SERVICE, account)), secret
    if len(secret) > _LONGEST_ENTRY or secret.startswith(_IN_PARTS):
        starts = range(0, len(secret), _LONGEST_ENTRY)
        entry = f"{_IN_PARTS}{uuid.uuid4().hex} {len(starts)}"
        for part, start in zip(_accounts_of_parts(entry), starts, strict=True):
            backend.set_password(SERVICE, part, secret[start : start + _LONGEST_ENTRY])
    backend.set_password(SERVICE, account, entry)
    _delete(backend, outdated)


def _delete(backend: "KeyringBackend", accounts: list[str]) -> None:
    for account in accounts:
        if backend.get_password(SERVICE, account):
            backend.delete_password(SERVICE, account)


def _accounts_of_parts(entry: str | None) -> list[str]:
    if not (entry and entry.startswith(_IN_PARTS)):
        return []
    label, _, count = entry.removeprefix(_IN_PARTS).partition(" ")
    return [f"part {number} of {label}" for number in range(int(count))]


class Vault:
    def __init__(self, file: JsonFile[SavedProviders]) -> None:
        self._file = file
        self._memory: dict[str, str] = {}

    def accounts_in_keyring(self) -> list[str]:
        return self._file.load().in_keyring

    def accounts_in_memory(self) -> list[str]:
        return list(self._memory)

    def get(self, account: str) -> str | None:
        if account in self._memory or account not in self.accounts_in_keyring():
            return self._memory.get(account)
        try:
            backend = system_keyring()
            return _read(backend, account) if backend else None
        except Exception as error:
            raise UserError(
                f"The keyring would not give up the key ({type(error).__name__}). Unlock it."
            ) from None

    def set(self, account: str, secret: str) -> bool:
        """False if there is no keyring or it refused, and the secret is in memory only."""
        self._memory[account] = secret
        if (backend := system_keyring()) is None:
            return False
        try:
            _write(backend, account, secret)
        except Exception:
            return False
        with self._file.editing() as saved:
            saved.in_keyring = sorted({*saved.in_keyring, account})
        self._memory.pop(account, None)
        return True

    def hold_masked(self, url: str, secrets: Mapping[str, str]) -> None:
        """Remember in memory what each mask stands for, for the origin of `url` alone. Quick."""
        self._memory |= {self._account(url, mask): secret for mask, secret in secrets.items()}

    def save_masked(self, url: str, masks: Iterable[str]) -> bool:
        """Move those secrets on to the keyring. False if one stays in memory only."""
        held = {self._account(url, mask) for mask in masks} & set(self._memory)
        new = held - set(self.accounts_in_keyring()) if url else ()
        saved = [self.set(account, self.get(account) or "") for account in new]
        return all(saved)

    def get_masked(self, url: str, mask: str) -> str | None:
        return self.get(self._account(url, mask))

    def delete(self, account: str) -> None:
        self._memory.pop(account, None)
        if account not in self.accounts_in_keyring():
            return
        try:
            if backend := system_keyring():
                parts = _accounts_of_parts(backend.get_password(SERVICE, account))
                _delete(backend, [*parts, account])
        except Exception as error:
            raise UserError(
                f"The keyring would not delete the key ({type(error).__name__}). Unlock it."
            ) from None
        with self._file.editing() as saved:
            saved.in_keyring = [other for other in saved.in_keyring if other != account]

    def _account(self, url: str, mask: str) -> str:
        """An entry that was saved under an unsalted mask keeps its name, to spare an unlock."""
        wanted = f"{salted(mask)}@{origin(url)}"
        saved = (each for each in self.accounts_in_keyring() if salted(MASK * 4 + each) == wanted)
        return next(saved, wanted.lstrip(MASK))
