"""`tpsgui providers`. Secrets are typed or piped in, since a command line is public."""

import argparse
import asyncio
import getpass
import sys
from pathlib import Path

from tpsgui.cli.output import console, print_json, say, table
from tpsgui.demo.pace import script
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.discovery import find_local_servers
from tpsgui.providers.env_file import read_env_file
from tpsgui.providers.headers import looks_secret
from tpsgui.providers.keys import Keys
from tpsgui.providers.models import fetch_models
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.providers.saved import Endpoint, providers_file
from tpsgui.providers.vault import Vault
from tpsgui.system.addresses import crosses_network_unencrypted, origin
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import printable
from tpsgui.wording.hosts import found_key, imported


def _open() -> tuple[Catalog, Keys]:
    file = providers_file(say)
    vault = Vault(file)
    return Catalog(file, vault), Keys(vault)


def _read_secret(what: str) -> str:
    if sys.stdin.isatty():
        return getpass.getpass(f"{what}: ")
    return sys.stdin.buffer.readline().decode("utf-8-sig", "replace")


def _warn_if_unencrypted(provider: Provider) -> None:
    if crosses_network_unencrypted(provider.base_url):
        say(f"Warning: a key for {origin(provider.base_url)} crosses the network unencrypted.")


def show(arguments: argparse.Namespace) -> int:
    catalog, keys = _open()
    entries = [
        {
            "name": name,
            "title": provider.title,
            "protocol": provider.protocol.name,
            "base_url": provider.base_url or None,
            "key_source": keys.source(provider),
            "key_env": list(provider.key_env),
        }
        for name, provider in catalog.all().items()
    ]
    if arguments.json:
        print_json(entries)
        return 0
    listing = table("Name", "Protocol", "Base URL", "Key")
    listing.add_row(DEMO, "openai-chat", "(built in, simulated)", "none")
    for name, provider in catalog.all().items():
        asks = ", ".join(question.name for question in provider.preset.asks)
        without = f"none; save one or set {provider.key_env[0]}" if provider.needs_key else "none"
        address = provider.base_url or f"(set its {asks})"
        listing.add_row(name, provider.protocol.name, address, keys.source(provider) or without)
    console().print(listing)
    for provider in catalog.all().values():
        if provider.preset.note:
            say(f"{provider.title}: {provider.preset.note}")
    return 0


def _pairs(given: list[str], separator: str, flag: str) -> dict[str, str]:
    if not all(separator in entry for entry in given):
        raise UserError(f"{flag} takes NAME{separator}VALUE.")
    parts = (entry.partition(separator) for entry in given)
    return {name.strip(): value.strip() for name, _, value in parts}


def _no_keyring_error(cause: str) -> UserError:
    return UserError(
        f"{cause}, and no system keyring could store it, so nothing was saved. Unlock or install a "
        "keyring (on Linux, GNOME Keyring or KWallet) and try again, or add the endpoint in the "
        "window, which keeps the secret until it closes. If the server also takes the secret as "
        "its API key, put it in an environment variable and name that with --key-env."
    )


def add(arguments: argparse.Namespace) -> int:
    """What is not given stays as it was saved."""
    catalog, keys = _open()
    url = arguments.url if arguments.address is None else arguments.address
    known = catalog.all().get(arguments.name)
    old = known.saved if known else Endpoint("openai-chat")
    if known is None and not url:
        raise UserError(f'"{arguments.name}" is not a preset, so it needs --url.')
    given = _pairs(arguments.header, ":", "--header")
    if secret := next((name for name in given if given[name] and looks_secret(name)), None):
        raise UserError(f"{secret} looks like a secret. Give it with --secret-header {secret}.")
    headers = old.headers | given | dict.fromkeys(arguments.secret_header, "")
    secret_headers = [name for name in old.secret_headers if name not in given]
    provider = catalog.checked(
        arguments.name,
        Endpoint(
            arguments.protocol or old.protocol,
            old.base_url if url is None else url,
            old.answers | _pairs(arguments.set, "=", "--set"),
            old.key_env if arguments.key_env is None else arguments.key_env,
            {name: value for name, value in headers.items() if value},
            tuple(dict.fromkeys(secret_headers + arguments.secret_header)),
            old.title,
        ),
    )
    if provider.saved.secret_headers or keys.source(provider):
        _warn_if_unencrypted(provider)
    for name in arguments.secret_header:
        if not (value := _read_secret(f"Value of {name}").strip()):
            raise UserError(f"The value of {name} is empty.")
        if not keys.save_header(provider, name, value):
            raise _no_keyring_error(f"The value of {name} is a secret")
    if not catalog.save_secrets(provider):
        raise _no_keyring_error("The URL or a header holds a password or key")
    catalog.save(provider)
    if known and known.base_url and known.base_url != provider.base_url:
        say(f"{provider.name} was at {known.base_url}. Keys are not sent to a new host.")
    print(f"Saved {provider.name}: {provider.protocol.name} at {provider.base_url}")
    return 0


def key(arguments: argparse.Namespace) -> int:
    catalog, keys = _open()
    provider = catalog.get(arguments.name)
    provider.check_complete()
    if arguments.forget:
        keys.forget_key(provider)
        print(f"No key is saved for {provider.name} now.")
        return 0
    _warn_if_unencrypted(provider)
    if not keys.save(provider, _read_secret(f"Key for {provider.title}")):
        variable = next(iter(provider.key_env), None)
        remedy = f"Set {variable}" if variable else "Name a variable with `providers add --key-env`"
        say(f"No system keyring took the key, so it was not saved. {remedy} instead.")
        return 1
    print(f"The key for {origin(provider.base_url)} is in the system keyring.")
    return 0


def import_keys(arguments: argparse.Namespace) -> int:
    catalog, keys = _open()
    file = read_env_file(Path(arguments.file), catalog, keys)
    for note in file.skipped:
        say(note)
    for found in file.found:
        _warn_if_unencrypted(found.provider)
        if not (arguments.dry_run or found.save(catalog, keys)):
            say(
                f"No system keyring took {found.variable}, so the import stopped. Unlock or "
                "install a keyring, or set the file's variables in the environment instead."
            )
            return 1
        print(printable(f"{found.provider.name}: {found_key(found)}"))
    say("Nothing was saved." if arguments.dry_run else imported(file.found))
    return 0


def models(arguments: argparse.Namespace) -> int:
    if arguments.name == DEMO:
        print("\n".join(script().types))
        return 0
    catalog, keys = _open()
    provider = catalog.get(arguments.name)
    provider.check_complete()
    try:
        credentials = keys.credentials(provider)
        if credentials.secrets:
            _warn_if_unencrypted(provider)
        names = fetch_models(provider, credentials)
    except UserError as error:
        say(str(error))
        return 1
    for name in names:
        print(printable(name))
    return 0


def remove(arguments: argparse.Namespace) -> int:
    catalog, keys = _open()
    provider = catalog.get(arguments.name)
    keys.forget_all(provider.name)
    catalog.remove(provider.name)
    print(f"{'Reset' if provider.is_preset else 'Removed'} {provider.name}.")
    return 0


def find(arguments: argparse.Namespace) -> int:
    servers = asyncio.run(find_local_servers(_open()[0].all().values()))
    for server in servers:
        print(server)
        for model in server.models or []:
            print(f"  {server.provider.name}/{printable(model)}")
    return 0 if any(server.models is not None for server in servers) else 1
