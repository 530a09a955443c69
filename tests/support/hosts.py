"""Five hosts that spell one model differently, and the .env file that reaches them."""

from tests.support import chat
from tests.support.server import response

SPELLINGS = {
    "GROQ": "llama-3.3-70b-versatile",
    "FIREWORKS": "accounts/fireworks/models/llama-v3p3-70b-instruct",
    "TOGETHER": "meta-llama/Llama-3.3-70B-Instruct-Turbo",
    "ACME_CLOUD": "Meta-Llama-3.3-70B-Instruct",
    "LAB": "llama3.3:70b",
}


def key_of(host):
    return f"made-up-{host.lower()}-0123456789"


def host(name, *models):
    def answer(request):
        if request.headers.get("authorization") != f"Bearer {key_of(name)}":
            return response(401, {"error": {"message": "Bad key"}})
        if request.method == "GET":
            entries = [{"id": model, "name": model} for model in models]
            return response(200, {"data": entries, "models": entries})
        return chat.reply("Hello")

    return answer


def five_hosts(serve, folder):
    servers = {
        name: serve(host(name, f"{model}-fp8", "llama-3.1-8b", model))
        for name, model in SPELLINGS.items()
    }
    lines = (f"{n}_API_KEY={key_of(n)}\n{n}_BASE_URL={s.url}\n" for n, s in servers.items())
    (folder / ".env").write_text("".join(lines))
    return servers, folder / ".env"
