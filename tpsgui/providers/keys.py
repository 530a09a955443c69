"""Which key a provider gets. A key is filed under its origin, and goes nowhere else."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from tpsgui.providers.cloud import CloudLogins, cloud_source
from tpsgui.providers.credentials import Credentials
from tpsgui.providers.headers import check_header
from tpsgui.providers.presets import presets
from tpsgui.providers.provider import Provider
from tpsgui.providers.vault import Vault
from tpsgui.system.addresses import origin
from tpsgui.system.errors import UserError
from tpsgui.system.masking import stands_for_key
from tpsgui.system.masks import MASKED, unmasked

KEYRING = "the system keyring"
MEMORY = "memory, until tpsgui closes"

_PASTED_ALONG = " \t\r\n\xa0\u200b\ufeff\"'"

# A line of a .env file or a shell script. No key starts like this: base64 ends with its "=".
_ASSIGNMENT = re.compile(
    r"(?:(?:export|set) +\"?|\$env:)?"
    r"((?i:(?:\w*_|api)?(?:key|token|secret))|[A-Z]+(?:_[A-Z]+)+) *=(?!=)"
    r"\s*(.*?)(?:\s+#.*|;)?",
)


def _check_owner(variable: str, provider: Provider) -> None:
    owner = next((each for each in presets().values() if variable in each.key_env), None)
    if owner and provider.needs_key and variable not in provider.key_env:
        raise UserError(f"{variable} is the key of {owner.title}, not of {provider.title}.")


def clean_key(pasted: str, provider: Provider | None = None) -> str:
    """Given its provider, it also refuses what is plainly not that provider's key."""
    key = pasted.strip(_PASTED_ALONG)
    if assignment := _ASSIGNMENT.fullmatch(key):
        key = assignment[2].strip(_PASTED_ALONG)
        if provider:
            _check_owner(assignment[1], provider)
    key = re.sub(r"(?i)^(?:(?:authorization|[a-z-]*api-key): *)?(?:bearer +)?", "", key)
    if key and provider and provider.needs_key and stands_for_key(key):
        raise UserError(f"That is a placeholder. Paste the key that {provider.title} gave you.")
    if not key:
        raise UserError("The key is empty.")
    if not (key.isascii() and key.isprintable()) or " " in key:
        raise UserError(
            "The key has a space, line break or unusual character in it. Copy it again."
        )
    return key


def key_from_environment(variable: str) -> str:
    # The name is not repeated, since people pass the key itself by mistake.
    if not os.environ.get(variable, "").strip():
        raise UserError("--key-env takes the name of an environment variable that is set.")
    return clean_key(os.environ[variable])


def _account(provider: Provider, header: str = "") -> str:
    name = provider.name if header else provider.name and provider.preset.same_vendor_as
    return f"{name or provider.name} {origin(provider.base_url)} {header}".strip()


def _variable_in_use(provider: Provider) -> str | None:
    return next((name for name in provider.key_env if os.environ.get(name, "").strip()), None)


def key_header(provider: Provider, key: str) -> dict[str, str]:
    name = provider.preset.key_header or provider.protocol.key_header
    return {name: f"Bearer {key}" if name == "Authorization" else key}


class Keys:
    """`source` and `addressed` are quick. The rest may wait for the keyring or a token server."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._logins = CloudLogins()

    def source(self, provider: Provider) -> str | None:
        """Where the key in use comes from. A pasted key goes before the environment's."""
        return self._key_source(provider) or cloud_source(provider)

    def is_pasted(self, provider: Provider) -> bool:
        return self._key_source(provider) in (KEYRING, MEMORY)

    def addressed(self, provider: Provider) -> Provider:
        """With the path that suits its credentials. Only Vertex has two."""
        if not (provider.preset.key_drops_path and self._key_source(provider)):
            return provider
        return replace(
            provider, base_url=re.sub(provider.preset.key_drops_path, "", provider.base_url)
        )

    def _key_source(self, provider: Provider) -> str | None:
        if _account(provider) in self._vault.accounts_in_memory():
            return MEMORY
        if _account(provider) in self._vault.accounts_in_keyring():
            return KEYRING
        variable = _variable_in_use(provider)
        return f"the environment variable {variable}" if variable else None

    def save(self, provider: Provider, pasted: str) -> bool:
        """False if the key could only be held in memory."""
        return self._vault.set(_account(provider), clean_key(pasted, provider))

    def save_header(self, provider: Provider, name: str, pasted: str) -> bool:
        check_header(name, pasted.strip())
        return self._vault.set(_account(provider, name), pasted.strip())

    def forget_key(self, provider: Provider) -> None:
        self._vault.delete(_account(provider))

    def forget_all(self, name: str, keep: Provider | None = None) -> None:
        """Delete a provider's secrets, except those that `keep` still uses."""
        kept = [_account(keep, h) for h in ("", *keep.saved.secret_headers)] if keep else []
        for account in self._vault.accounts_in_memory() + self._vault.accounts_in_keyring():
            if account.startswith(name + " ") and account not in kept:
                self._vault.delete(account)

    def credentials(
        self, provider: Provider, given_key: str | None = None, masks: Mapping[str, str] = {}
    ) -> Credentials:
        """`masks` are those in the request's body, each with the place where the user put it."""
        key = given_key or self._key(provider)
        if key:
            own = Credentials(key_header(provider, key), [key])
        elif provider.cloud:
            own = self._logins.credentials(provider)
        elif provider.needs_key:
            raise provider.missing_key()
        else:
            own = Credentials()
        headers, secrets = provider.saved.headers | own.headers, list(own.secrets)
        for name in provider.saved.secret_headers:
            if (value := self._vault.get(_account(provider, name))) is None:
                raise UserError(f"The secret header {name} of {provider.title} has no value.")
            headers[name] = value
            secrets.append(value.rpartition(" ")[2])  # without a scheme such as "Bearer"
        places = {"the base URL": provider.base_url}
        places |= {f"the header {name}": value for name, value in headers.items()}
        masks = {mask: at for at, text in places.items() for mask in MASKED.findall(text)} | {
            **masks
        }
        masked = {mask: self._behind(mask, place, provider) for mask, place in masks.items()}
        headers = {name: unmasked(value, masked) for name, value in headers.items()}
        secrets += {form for secret in masked.values() for form in (secret, unquote(secret))}
        return Credentials(headers, secrets, own.sign, masked)

    def secrets_of(self, provider: Provider) -> list[str]:
        """Its key and secret headers, without signing in to a cloud. May wait for the keyring."""
        headers = (self._vault.get(_account(provider, n)) for n in provider.saved.secret_headers)
        return [value.rpartition(" ")[2] for value in (self._key(provider), *headers) if value]

    def _behind(self, mask: str, place: str, provider: Provider) -> str:
        if (secret := self._vault.get_masked(provider.base_url, mask)) is None:
            raise UserError(
                f"The secret in {place} is missing, so nothing was sent: no keyring here holds it "
                f"for {origin(provider.base_url)}. Replace {mask} with it, or delete that."
            )
        return secret

    def _key(self, provider: Provider) -> str | None:
        if saved := self._vault.get(_account(provider)):
            return saved
        variable = _variable_in_use(provider)
        return clean_key(os.environ[variable]) if variable else None
