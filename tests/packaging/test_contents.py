import re
import tomllib
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tpsgui.system.children import CHILDREN
from tpsgui.system.tokenizer import URL

ROOT = Path(__file__).parents[2]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_the_wheel_lists_every_package():
    folders = {path.parent.relative_to(ROOT) for path in (ROOT / "tpsgui").rglob("*.py")}
    packages = {".".join(folder.parts) for folder in folders} | {"tpsgui.resources", "tpsgui.docs"}
    assert set(PYPROJECT["tool"]["setuptools"]["packages"]) == packages


def test_every_child_process_can_be_started():
    mains = (ROOT / "tpsgui").glob("*/__main__.py")
    assert {f"tpsgui.{path.parent.name}" for path in mains} == set(CHILDREN)


def test_the_constraints_pin_everything_that_this_system_installs():
    lines = (ROOT / "packaging/constraints.txt").read_text(encoding="utf-8").splitlines()
    here = [pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate()]
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in here}
    project = PYPROJECT["project"]
    extras = project["optional-dependencies"]
    direct = list(map(Requirement, project["dependencies"] + extras["dev"] + extras["bundle"]))
    waiting, seen = list(direct), set()
    while waiting:
        requirement = waiting.pop()
        if requirement in seen:
            continue
        seen.add(requirement)
        for installed in metadata.distributions(name=requirement.name):
            for need in map(Requirement, installed.requires or []):
                wanted = ("", *requirement.extras)
                if not need.marker or any(need.marker.evaluate({"extra": e}) for e in wanted):
                    waiting.append(need)
    assert {canonicalize_name(each.name) for each in seen} - pins.keys() == set()
    assert [
        each for each in direct if pins[canonicalize_name(each.name)] not in each.specifier
    ] == []


def test_the_docs_list_every_address():
    presets = (ROOT / "resources/providers.toml").read_text(encoding="utf-8")
    urls = [URL, *re.findall(r'base_url = "(.+?)"', presets)]
    page = (ROOT / "docs/installing.md").read_text(encoding="utf-8")
    assert [url for url in urls if f"`{urlsplit(url).netloc}`" not in page] == []
