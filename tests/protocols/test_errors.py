import json

import pytest

from tpsgui.measure.events import End
from tpsgui.protocols.errors import error_in_stream, error_text, http_error
from tpsgui.text.failures import failure_message

RETRY_INFO = {"error": {"message": "Slow down", "details": [{"retryDelay": "52.5s"}]}}


def error(message, **fields):
    return {"error": {"message": message, **fields}}


def refusal(status, body):
    return http_error(status, {}, json.dumps(body).encode())


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (error("no"), "no"),
        ([error("no")], "no"),
        ({"error": "no"}, "no"),
        ({"error": "Bad Request", "message": "no"}, "Bad Request: no"),
        ({"error": error("no")["error"], "message": "no"}, "no"),
        (error(json.dumps(error(json.dumps({"detail": "no"})))), "no"),
        (error("[400] no {"), "[400] no {"),
        ({"errors": [{"message": "one"}, {"message": "two"}]}, "one; two"),
        ({"message": {"detail": [{"loc": ["body", "n"], "msg": "no"}]}}, "body.n: no"),
        ({"base_resp": {"status_code": 1004, "status_msg": "no"}}, "no"),
        ({"code": 500, "msg": "余额不足"}, "余额不足"),
        ({"Message": "no"}, "no"),
        ({"reason": "é"}, '{"reason": "é"}'),
        (
            error("Failed", metadata={"provider_name": "Acme", "raw": json.dumps([error("no")])}),
            "Failed: Acme: no",
        ),
        (error("Failed", metadata={"raw": {"odd": 1}}), 'Failed: {"odd": 1}'),
    ],
)
def test_the_servers_words_are_found(body, text):
    assert error_text(body) == text


TOO_LARGE = "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 9000"
BILLING = "You exceeded your current quota, please check your plan and billing details."
FIRST_ERRORS = [
    (413, TOO_LARGE, "rate_limit_exceeded", "rate_limit", "lower token limit"),
    (429, TOO_LARGE, "rate_limit_exceeded", "rate_limit", "waiting will not help"),
    (413, "Request Entity Too Large", "", "bad_request", "Shorten the prompt"),
    (400, "anthropic-workspace-id is required with this API key", "", "auth", "--set workspace="),
    (400, "API key not valid.", "", "auth", "Paste a valid key"),
    (402, "You requested 65536 tokens, but can only afford 9", 402, "credit", "lower token limit"),
    (402, "Insufficient Balance", "", "credit", "Add credit"),
    (400, "Your credit balance is too low to access the API", "", "credit", "Add credit"),
    (429, BILLING, "insufficient_quota", "credit", "Add credit"),
    (429, BILLING, 429, "rate_limit", "Wait and try again"),
    (429, f"{BILLING} Quota exceeded for metric: m, limit: 0", 429, "rate_limit", "on billing"),
    (404, "This model is only supported in v1/responses", "", "not_found", "Responses protocol"),
    (404, "This is not a chat model", "", "not_found", "Choose a chat model"),
    (400, "Unable to access non-serverless model m", "", "bad_request", "dedicated endpoint"),
    (400, "The model `m` has been decommissioned", "", "bad_request", "Choose a current one"),
    (400, "Model m with on-demand throughput isn't supported", "", "bad_request", "profile"),
    (403, "Country, region, or territory not supported", "", "auth", "serve the country"),
    (403, "You don't have access to the model", "", "auth", "ask for access"),
    (403, "This workspace enforces Unity Gateway", "", "auth", "/ai-gateway/mlflow/v1"),
    (400, "The maximum context length is 8192 tokens", "", "bad_request", "longer context"),
    (400, "'temperature' does not support 0.2", "", "bad_request", "temperature unset"),
    (400, "max_tokens must be greater than budget_tokens", "", "bad_request", "limit above"),
    (400, '"thinking.type.disabled" is not supported', "", "bad_request", "reasoning effort"),
    (404, "The model `m` does not exist", "", "not_found", "Check the model's name"),
    (500, "Could not allocate the context window", "", "server", "fault is at the provider"),
]


@pytest.mark.parametrize(("status", "message", "code", "kind", "advice"), FIRST_ERRORS)
def test_a_first_error_keeps_its_words_and_gets_its_remedy(status, message, code, kind, advice):
    found = refusal(status, error(message, code=code))
    _, words, remedy = failure_message(End(0, "error", found.kind, found.cause)).partition(message)
    assert (found.kind, words) == (kind, message)
    assert advice in remedy


def test_a_wait_in_the_body_is_found_and_shown():
    routed = error("Failed", metadata={"raw": json.dumps(RETRY_INFO)})
    for body in (RETRY_INFO, [RETRY_INFO], routed):
        assert refusal(429, body).wait_s == error_in_stream(body).wait_s == 52.5
    assert refusal(429, RETRY_INFO).cause == "HTTP 429 (retry after 53 s): Slow down"
    assert refusal(429, error("Slow down")).wait_s == 0


def test_missing_credit_in_a_stream_is_no_rate_limit():
    assert error_in_stream(error(BILLING, code="insufficient_quota")).kind == "credit"


@pytest.mark.parametrize("location", ["/v2/chat?key=k", "../v2/chat", "http://a.test:81/v2/chat"])
def test_a_redirect_is_told_as_a_whole_address(location):
    error = http_error(302, {"location": location}, b"", "http://me:pw@a.test:81/v1/chat")
    assert "points to http://a.test:81/v2/chat, " in error.cause
