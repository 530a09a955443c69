"""Made-up cloud credentials, a loopback token server, and no metadata lookups."""

import hashlib
import hmac
import json
import re
import sys
from contextlib import closing
from dataclasses import replace
from urllib.parse import quote

import pytest

from tests.support.racing import results
from tests.support.server import response
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.models import fetch_models
from tpsgui.providers.saved import Endpoint
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.run.targets import Target
from tpsgui.system.errors import UserError

SECRET, TOKEN = "made-up-secret-key", "made-up-session-token"


@pytest.fixture
def racer(monkeypatch):
    monkeypatch.setenv("AWS_REGION", "eu-west-1")
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "project")
    with closing(Racer(print)) as racer:
        yield racer


@pytest.fixture
def aws_file(tmp_path, monkeypatch):
    pytest.importorskip("botocore")
    file = tmp_path / "credentials"
    file.write_text(
        "[default]\naws_access_key_id = MADEUPID\n"
        f"aws_secret_access_key = {SECRET}\naws_session_token = {TOKEN}\n"
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file))
    return file


@pytest.fixture
def google_account(tmp_path, monkeypatch):
    pytest.importorskip("google.auth.transport.requests")

    def write(token_server):
        from cryptography.hazmat.primitives import serialization as pem
        from cryptography.hazmat.primitives.asymmetric import rsa

        key = rsa.generate_private_key(65537, 2048).private_bytes(
            pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
        )
        account = {
            "type": "service_account",
            "client_email": "made-up@project.test",
            "private_key": key.decode(),
            "token_uri": token_server.url,
        }
        (tmp_path / "account.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "billed")
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))

    return write


def is_signed(request):
    """Signature Version 4, worked out from what reached the server."""
    scope, names, signature = re.fullmatch(
        r"AWS4-HMAC-SHA256 Credential=MADEUPID/(\d+/eu-west-1/bedrock/aws4_request), "
        r"SignedHeaders=(\S+), Signature=(\w+)",
        request.headers["authorization"],
    ).groups()
    path, _, query = request.path.partition("?")
    canonical = [
        *(request.method, quote(path), "&".join(sorted(query.split("&")))),
        *(f"{name}:{request.headers[name]}" for name in names.split(";")),
        *("", names, hashlib.sha256(request.body).hexdigest()),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    text = f"AWS4-HMAC-SHA256\n{request.headers['x-amz-date']}\n{scope}\n{digest}"
    key = f"AWS4{SECRET}".encode()
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature


async def test_the_final_request_is_signed_and_an_echoed_token_masked(
    racer, aws_file, serve, monkeypatch
):
    server = serve(response(403, {"message": f"no {TOKEN}"}))
    provider = replace(racer.catalog.get("bedrock"), base_url=server.origin)
    lane = Lane("bedrock", "arn:aws:bedrock:r:1:x/m:0", effort="low", extra={"é": 1})
    monkeypatch.setattr(racer.catalog, "for_lane", lambda _: provider)
    (result,) = await results(racer.start(await racer.prepare([lane], [Prompt("é")], Options())))
    (request,) = server.requests
    assert is_signed(request) and request.json["é"] == 1
    assert not is_signed(replace(request, body=b"{}"))
    assert "no ••••" in result["error"]


def test_each_job_is_signed_as_it_leaves(racer, aws_file):
    provider = racer.catalog.get("bedrock")
    target = Target(Lane("bedrock", "m"), "", provider, "", racer.keys.credentials(provider))
    one, other = (target.job(target.timeline(Prompt(text)), 1).headers for text in ("a", "b"))
    assert "X-Amz-Date" in one and one["Authorization"] != other["Authorization"]


def test_vertex_names_the_project_only_without_a_key(racer):
    vertex = racer.catalog.get("vertex")
    assert "/projects/project/" in racer.keys.addressed(vertex).base_url
    racer.keys.save(vertex, "made-up-1")
    assert racer.keys.addressed(vertex).base_url.endswith(".com/v1beta1/publishers/google")


def test_each_page_of_models_is_signed(racer, aws_file, serve):
    pages = iter([{"modelSummaries": []}, {"nextToken": "a+/ ="}, {}])
    server = serve(lambda _: response(200, next(pages)))
    provider = replace(racer.catalog.get("bedrock"), base_url=server.origin)
    fetch_models(provider, racer.keys.credentials(provider))
    assert [is_signed(request) for request in server.requests] == [True] * 3


def test_a_key_goes_before_the_chain_and_neither_leaves_aws(racer, aws_file, monkeypatch):
    bedrock = racer.catalog.get("bedrock")
    assert racer.keys.source(bedrock) == "the AWS credential chain"
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "key")
    headers = racer.keys.credentials(bedrock).headers_for("POST", bedrock.base_url)
    assert headers == {"Authorization": "Bearer key"}
    for moved in (
        racer.catalog.for_lane(Lane("bedrock", "m", "https://a.test")),
        racer.catalog.checked("bedrock", Endpoint(base_url="https://a.test")),
    ):
        assert racer.keys.credentials(moved).headers_for("POST", moved.base_url) == {}


def test_a_broken_file_is_not_quoted(racer, aws_file):
    aws_file.write_text(SECRET)
    with pytest.raises(UserError, match="chain failed") as refusal:
        racer.keys.credentials(racer.catalog.get("bedrock"))
    assert SECRET not in str(refusal.value)


def test_googles_token_is_fetched_once_and_not_for_its_source(racer, google_account, serve):
    server = serve(response(200, {"access_token": TOKEN, "expires_in": 3600}))
    google_account(server)
    vertex = racer.catalog.get("vertex")
    assert (racer.keys.source(vertex), server.requests) == ("Google's default credentials", [])
    for _ in range(2):
        credentials = racer.keys.credentials(vertex)
        assert credentials.headers == {
            "Authorization": f"Bearer {TOKEN}",
            "x-goog-user-project": "billed",
        }
    assert (len(server.requests), credentials.secrets) == (1, [TOKEN])


def test_google_refuses_a_token(racer, google_account, serve):
    google_account(serve(response(400, {"error": "invalid_grant"})))
    with pytest.raises(UserError, match=r"gave no token \(RefreshError"):
        racer.keys.credentials(racer.catalog.get("vertex"))


@pytest.mark.parametrize(
    ("name", "module"), [("bedrock", "botocore.auth"), ("vertex", "google.auth")]
)
def test_without_credentials_or_the_library(racer, monkeypatch, name, module):
    pytest.importorskip(module)
    provider = racer.catalog.get(name)
    assert racer.keys.source(provider) is None
    with pytest.raises(UserError, match=r"needs a key.*(no credentials|no token)"):
        racer.keys.credentials(provider)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=f"install .*`{provider.cloud}` extra"):
        racer.keys.credentials(provider)
