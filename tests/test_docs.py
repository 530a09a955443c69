import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.server import refused_url
from tpsgui.cli.arguments import build_parser

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These would reach a provider, ask for a key, or need an id or a file of the reader's own.
NEEDS_MORE = re.compile(
    r"--lane (?!demo/)|providers (key|models|find)|\bID\d?\b|\bplan\.toml|--secret"
)


def commands(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", "")
    return re.findall(r"^    tpsgui (.*)", text, re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_on_a_page_work(page, tmp_path, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", refused_url())  # so that no new example can leave loopback
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    for command in commands(page):
        words = shlex.split(command, comments=True)
        build_parser().parse_args(words)
        if not NEEDS_MORE.search(command):
            run = [sys.executable, "-m", "tpsgui", *words]
            done = subprocess.run(run, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
            assert done.returncode == 0, (command, done.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
