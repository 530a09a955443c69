"""What Windows, macOS and bundles do differently, brought about on any system."""

import io
import json
import os
import shutil
import ssl
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tpsgui.cli.main import _prepare_streams
from tpsgui.demo.pace import script as demo_script
from tpsgui.demo.server import Server
from tpsgui.system import certificates, children, files, tokenizer

pytestmark = pytest.mark.usefixtures("no_vocabulary")
VOCABULARY_DIR = os.environ.get("TIKTOKEN_CACHE_DIR")

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")


def in_shell(script, *arguments):
    command = ["sh", "-c", script, "sh", sys.executable, "-m", "tpsgui", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=100)


@posix_only
def test_a_race_runs_without_standard_streams():
    race = ("race", "Hello", "--lane", "demo/sprinter", "--max-tokens", "5")
    assert in_shell('exec "$@" <&- >&- 2>&-', *race).returncode == 0
    assert "demo/sprinter" in in_shell('exec "$@"', "history", "--json").stdout


@posix_only
def test_more_streams_than_the_shell_allows_open_files(tmp_path):
    plan = tmp_path / "plan.toml"
    plan.write_text(
        'lanes = ["demo/sprinter"]\nconcurrency = 100\nrounds = 1\nwarmup = 0\n'
        "[workload]\nmax_tokens = 5\n"
    )
    done = in_shell('ulimit -S -n 64 && exec "$@"', "bench", str(plan), "--json")
    assert [request["status"] for request in json.loads(done.stdout)["requests"]] == ["ok"] * 100


def test_a_child_never_closes_the_input_that_its_thread_may_be_reading(tmp_path):
    (tmp_path / "closer.py").write_text(
        "import os, sys\npipe = sys.stdin.fileno()\nsys.stdin.close()\nprint(os.read(pipe, 9))"
    )
    start = "from tpsgui.system.children import run_as_child; run_as_child('closer')"
    said = subprocess.check_output([sys.executable, "-c", start], input=b"open", cwd=tmp_path)
    assert said.strip() == b"b'open'"


@pytest.mark.parametrize(("chosen", "written"), [("", "≈ 日本"), ("cp1252", "? ??")])
def test_redirected_output_on_windows_is_utf_8_unless_the_user_chose(monkeypatch, chosen, written):
    file = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONIOENCODING", chosen)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "stdout", file)
        patch.setattr(sys, "stderr", file)
        _prepare_streams()
        print("≈ 日本", end="")
    assert file.buffer.getvalue() == written.encode()


@pytest.mark.parametrize("reader_left", [True, False])
def test_windows_word_for_a_closed_pipe_is_quiet_only_if_it_is_closed(reader_left):
    script = (
        "import errno, sys; from tpsgui.cli import history, main\n"
        "def refuse(_): sys.stdin.read(); raise OSError(errno.EINVAL, 'Invalid argument')\n"
        "history.races = refuse; sys.exit(main.main(['history']))"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        if reader_left:
            process.stdout.close()
        process.stdin.close()
        said = process.stderr.read()
    assert process.returncode == 1
    assert said == b"" if reader_left else b"Invalid argument" in said


@pytest.mark.skipif(os.name != "nt", reason="only Windows has such launchers")
def test_a_child_is_python_itself_and_not_a_launcher():
    child = children.start_child("tpsgui.demo")
    with child.stdout:
        try:
            assert child.stdout.readline().startswith(b"http://127.0.0.1")
            below = psutil.Process(child.pid).children(recursive=True)
        finally:
            children.stop_child(child)
    assert len(below) <= 1  # the host of its hidden console


def test_the_demo_server_reads_its_script_before_any_request():
    demo_script.cache_clear()
    with Server()._listener:
        assert demo_script.cache_info().currsize == 1


@pytest.mark.parametrize(("refusals", "content"), [(2, b"new"), (3, b"old")])
def test_a_rename_waits_a_while_for_a_reader(tmp_path, monkeypatch, refusals, content):
    path, replace, left = tmp_path / "a.json", Path.replace, [PermissionError] * refusals
    path.write_bytes(b"old")

    def replace_unless_open(source, target):
        if left:
            raise left.pop()
        return replace(source, target)

    monkeypatch.setattr(files, "_RENAME_WAITS_S", (0, 0))
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    try:
        files.write_whole(path, b"new")
    except PermissionError:
        assert content == b"old"
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [content]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems verify certificates themselves")
@pytest.mark.parametrize("chosen", [None, "SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_another_distributions_certificates_count_unless_the_user_chose_others(
    tmp_path, monkeypatch, authority, chosen
):
    authority.cert_pem.write_to_path(tmp_path / "system.pem")
    nowhere = ssl.get_default_verify_paths()._replace(cafile=None, capath=None)
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: nowhere)
    monkeypatch.setattr(
        certificates, "_LINUX_CERTIFICATES", (tmp_path / "no", tmp_path / "system.pem")
    )
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    if chosen:
        monkeypatch.setenv(chosen, str(tmp_path / "chosen"))
    trusted = certificates._openssl_context.__wrapped__().get_ca_certs(binary_form=True)
    assert (ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode()) in trusted) != bool(
        chosen
    )


def test_a_bundled_vocabulary_is_found(tmp_path, monkeypatch, count_tokens):
    shutil.copytree(VOCABULARY_DIR, tmp_path / "vocabulary")
    assert tokenizer.load_local() is None
    monkeypatch.setattr(tokenizer, "resource", tmp_path.joinpath)
    assert tokenizer.load_local()("Hello there") == 2
