import argparse
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import refused_url
from tpsgui.cli.arguments import build_parser
from tpsgui.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These would reach a hosted provider or ask for a secret, so only their flags are checked.
NEEDS_A_PROVIDER = re.compile(
    r"--lane (?!demo/)|providers (key|models|find)|--secret|race .*--model"
)
QUICK_LANE = "demo/sprinter:ttft=0,tps=5000,tokens=30"
QUICK_PLAN = f"""rounds = 2
lanes = [{{ lane = "{QUICK_LANE}", input_usd_per_million = 1, output_usd_per_million = 1 }}]
"""


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(r"^    tpsgui (.*)", text, re.MULTILINE)


@pytest.fixture
def tpsgui(page, capsys, qapp, monkeypatch):
    """Returns the exit status, output and errors. The README's commands get real processes."""
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))

    def run(*words):
        if page.name != "README.md":
            return main(words), *capsys.readouterr()
        command = [sys.executable, "-m", "tpsgui", *words]
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
        return done.returncode, done.stdout, done.stderr

    return run


def saved_id(tpsgui, page, command):
    """Something of the kind that the reader would have by then."""
    if page.name != "benchmarks.md":
        words = ["race", "Hello", "--lane", QUICK_LANE]
    else:
        words = ["bench", "plan.toml", *(["--cap", "1e-9"] if "--resume" in command else [])]
    return json.loads(tpsgui(*words, "--json")[1])["id"]


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_on_a_page_work(page, tpsgui, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", refused_url())  # so that no new example can leave loopback
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "docs", "docs")
    shutil.copytree(ROOT / "resources" / "examples", ".", dirs_exist_ok=True)
    Path("plan.toml").write_text(QUICK_PLAN)
    for command in commands(page):
        words = shlex.split(command, comments=True)
        if words[0] == "diagnose":  # it takes a minute
            words.append("--dry-run")
        build_parser().parse_args(words)
        if not NEEDS_A_PROVIDER.search(command):
            status, _, errors = tpsgui(
                *(saved_id(tpsgui, page, command) if word == "ID" else word for word in words)
            )
            assert status == 0, (command, errors)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def names_in(parser):
    """Every flag and command of the parser, at any depth."""
    for action in parser._actions:
        yield from (flag for flag in action.option_strings if flag.startswith("--"))
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield name
                yield from names_in(command)


def test_the_command_line_page_names_every_command_and_flag():
    page = (ROOT / "docs" / "command-line.md").read_text(encoding="utf-8")
    written = set(re.findall(r"[\w-]+", " ".join(re.findall(r"`(.+?)`", page))))
    assert set(names_in(build_parser())) - written == set()
