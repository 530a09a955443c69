"""A keyring that lives and dies with one test."""

from keyring.backend import KeyringBackend
from keyring.errors import KeyringLocked


class MemoryKeyring(KeyringBackend):
    priority = 1
    viable = False  # keyring must never pick it by itself

    def __init__(self):
        super().__init__()
        self.secrets = {}
        self.locked = False

    def _unlocked(self):
        if self.locked:
            raise KeyringLocked
        return self.secrets

    def get_password(self, service, username):
        return self._unlocked().get(username)

    def set_password(self, service, username, password):
        self._unlocked()[username] = password

    def delete_password(self, service, username):
        del self._unlocked()[username]
