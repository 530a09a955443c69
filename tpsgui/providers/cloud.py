"""Signing in to Google Cloud and AWS without an API key, through their own optional libraries."""

import os
from typing import Any

from tpsgui.providers.credentials import Credentials
from tpsgui.providers.provider import Provider
from tpsgui.system.errors import UserError

_GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"
_AWS_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)


def cloud_source(provider: Provider) -> str | None:
    """Judged from variables and files alone, so a machine's own role goes unnoticed."""
    if provider.cloud == "aws":
        files = (
            os.environ.get("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials"),
            os.environ.get("AWS_CONFIG_FILE", "~/.aws/config"),
        )
        if any(map(os.environ.get, _AWS_VARIABLES)) or any(map(_is_file, files)):
            return "the AWS credential chain"
    elif provider.cloud == "google" and provider.setting("project"):
        usual = f"{os.environ.get('APPDATA')}/gcloud" if os.name == "nt" else "~/.config/gcloud"
        login = f"{os.environ.get('CLOUDSDK_CONFIG', usual)}/application_default_credentials.json"
        if _is_file(os.environ.get("GOOGLE_APPLICATION_CREDENTIALS") or login):
            return "Google's default credentials"
    return None


def _is_file(path: str) -> bool:
    return os.path.isfile(os.path.expanduser(path))  # noqa: PTH111, PTH113 (these never raise)


def _not_installed(provider: Provider, what: str, package: str) -> UserError:
    return provider.missing_key(
        f"To use {what} instead, install {package}, which is tpsgui's `{provider.cloud}` extra.",
    )


class CloudLogins:
    """Keeps short-lived tokens between races. Calls may wait for the network.

    The libraries' errors can quote a credentials file or a token server, so only their kind shows.
    """

    def __init__(self) -> None:
        self._google: Any = None
        self._aws: Any = None

    def credentials(self, provider: Provider) -> Credentials:
        return self._from_aws(provider) if provider.cloud == "aws" else self._from_google(provider)

    def _from_google(self, provider: Provider) -> Credentials:
        if not provider.setting("project"):
            raise provider.missing_key("To use Google's default credentials, give the project.")
        try:
            import google.auth

            from tpsgui.providers.google_http import google_request
        except ImportError:
            what = "Google's default credentials"
            raise _not_installed(provider, what, "google-auth[requests]") from None
        request: Any = google_request  # any such callable will do
        try:
            login = self._google or google.auth.default([_GOOGLE_SCOPE], request)[0]
            if not login.valid:
                login.refresh(request)
        except Exception as error:
            self._google = None
            raise provider.missing_key(
                f"Google's default credentials gave no token ({type(error).__name__}): run `gcloud "
                "auth application-default login`, or check GOOGLE_APPLICATION_CREDENTIALS.",
            ) from None
        self._google = login
        headers = {"Authorization": f"Bearer {login.token}"}
        if login.quota_project_id:
            headers["x-goog-user-project"] = login.quota_project_id
        return Credentials(headers, [str(login.token)])

    def _from_aws(self, provider: Provider) -> Credentials:
        try:
            from botocore.auth import SigV4Auth
            from botocore.awsrequest import AWSRequest
            from botocore.session import Session
        except ImportError:
            raise _not_installed(provider, "AWS credentials", "botocore") from None
        try:
            login = self._aws or Session().get_credentials()
            frozen = login and login.get_frozen_credentials()
        except Exception as error:
            self._aws = None
            raise provider.missing_key(
                f"The AWS credential chain failed ({type(error).__name__}): check AWS_PROFILE and "
                "its files, or run `aws sso login`.",
            ) from None
        if not frozen:
            raise provider.missing_key("The AWS credential chain found no credentials either.")
        # Fixed keys are read afresh each time, so that an edited file counts.
        self._aws = login if hasattr(login, "refresh_needed") else None
        secrets = list(filter(None, (frozen.access_key, frozen.secret_key, frozen.token)))
        if not all(secret.isascii() and secret.isprintable() for secret in secrets):
            raise UserError("The AWS credentials have a line break or unusual character in them.")
        signer = SigV4Auth(frozen, "bedrock", provider.setting("region"))

        def sign(method: str, url: str, body: bytes) -> dict[str, str]:
            request = AWSRequest(method, url, data=body)
            signer.add_auth(request)
            return dict(request.headers)

        return Credentials({}, secrets, sign)
