"""The commands and their flags. `run` names the module and function that carry each out."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tpsgui import __version__
from tpsgui.reports.formats import BENCH_FORMATS, RACE_FORMATS

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]

LANE_HELP = (
    "PROVIDER/MODEL or PROVIDER/MODEL@BASE_URL, such as demo/sprinter or "
    "openai-chat/my-model@http://localhost:8000/v1; give several, or repeat the flag"
)
ID_HELP = "a race's or benchmark's id from `tpsgui history`, or its start"
REPORT_HELP = f"ends in {', '.join(BENCH_FORMATS)}"


def _amount(unit: str, most: float, text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= most:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number of {unit} above 0")


_seconds = partial(_amount, "seconds", sys.float_info.max)
_dollars = partial(_amount, "US dollars", 1e12)


def _add_withholding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--withhold-prompts",
        action="store_true",
        help="leave out a benchmark's prompts and replies",
    )


def _add_key_permission(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-key-in-prompt",
        action="store_true",
        help="send a prompt that holds an API key without asking",
    )


def _add_lane_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--lane", action="extend", nargs="+", default=[], help=LANE_HELP)
    add("--line-up", metavar="NAME", help="the lanes of a line-up saved in the window")
    add("--max-tokens", type=int, metavar="N", help="the token limit of each reply")
    add("--temperature", type=float, metavar="T", help="sent only if given")
    add("--effort", metavar="LEVEL", help="reasoning effort for each --lane, such as low, or off")
    add("--upstream", metavar="NAME", help="who must serve each OpenRouter or Hugging Face --lane")
    add("--extra", metavar="JSON", default="", help="fields to add to each --lane's request")
    add("--timeout", type=_seconds, metavar="S", help="the longest wait for text (default: 300)")
    add("--key-env", metavar="NAME", help="the variable that holds the key for lanes with a URL")
    add("--one-at-a-time", action="store_true", help="for models that share a machine")


def _add_race(commands: "Commands") -> None:
    race = commands.add_parser("race", help="send one prompt to several lanes at once")
    race.set_defaults(run="race:run")
    race.add_argument(
        "prompt", metavar="PROMPT", nargs="?", help="the prompt, or - to read standard input"
    )
    _add_lane_flags(race)
    _add_key_permission(race)
    race.add_argument("--system", default="", metavar="TEXT", help="a system prompt")
    add = race.add_argument
    add("--request", metavar="FILE", help="in place of PROMPT: a curl command or a JSON body, or -")
    add("--tool-results", metavar="FILE", help='race an agent; FILE is {"TOOL NAME": its result}')
    add("--max-steps", type=int, metavar="N", help="the most requests of each agent (default 10)")
    add("--example-agent", action="store_true", help="in place of PROMPT: race the example agent")
    race.add_argument("--window", action="store_true", help="run the race in the window")
    race.add_argument("--json", action="store_true", help="print the result as JSON")
    race.add_argument("--private", action="store_true", help="save no prompt or reply text")
    race.add_argument("--location", metavar="LABEL", help="where you are, saved with the race")


def _add_bench(commands: "Commands") -> None:
    bench = commands.add_parser("bench", help="take lanes through the rounds of a plan")
    bench.set_defaults(run="bench:run", timeout=None)  # the plan has the timeout
    add = bench.add_argument
    add("plan", metavar="PLAN.toml", nargs="?")
    add("--json", action="store_true", help="print the result as JSON")
    add("--key-env", metavar="NAME", help="the variable that holds the key for lanes with a URL")
    add("--report", metavar="FILE", action="append", default=[], help=REPORT_HELP)
    _add_withholding(bench)
    _add_key_permission(bench)
    add("--require-slo", action="store_true", help="exit with 1 unless every lane passes the SLO")
    add("--cap", type=_dollars, metavar="USD", help="a spending cap, in place of the plan's")
    add("--private", action="store_true", help="save no prompt or reply text")
    add("--location", metavar="LABEL", help="where you are, saved with the benchmark")
    add = bench.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the requests, time and cost, and send nothing")
    add("--resume", metavar="ID", help="go on with a benchmark that was stopped")

    report = commands.add_parser("report", help="report on benchmarks, compared by location")
    report.set_defaults(run="bench_reports:report")
    report.add_argument("ids", metavar="ID", nargs="+", help="from `tpsgui history`")
    report.add_argument("--out", metavar="FILE", required=True, help=REPORT_HELP)
    _add_withholding(report)


def _add_compare(commands: "Commands") -> None:
    compare = commands.add_parser("compare", help="show what changed between two saved runs")
    compare.set_defaults(run="compare:run")
    add = compare.add_argument
    add("old", metavar="OLD", help=ID_HELP)
    add("new", metavar="NEW", help="the later run's id")
    add("--json", action="store_true", help="print the changes as JSON")
    add("--fail-on-regression", action="store_true", help="exit with 1 if anything got worse")


def _add_history(commands: "Commands") -> None:
    history = commands.add_parser("history", help="list and manage saved races and benchmarks")
    history.set_defaults(run="history:races")
    history.add_argument("--json", action="store_true", help="print the list as JSON")
    for flag, metavar, help_text in (
        ("--search", "TEXT", "words in the title, prompt, lanes, notes or location"),
        ("--provider", "NAME", "only races with a lane of this provider"),
        ("--model", "NAME", "only races with a lane of this model"),
    ):
        history.add_argument(flag, metavar=metavar, default="", help=help_text)
    actions = history.add_subparsers(title="actions", metavar="ACTION")

    def action(name: str, help_text: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help_text, description=help_text)
        parser.set_defaults(run=f"history:{name}")
        return parser

    show = action("show", "print a race's answers and standings, or a benchmark's summary")
    show.add_argument("id", metavar="ID", help=ID_HELP)
    show.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="as `race --json` does"
    )
    rename = action("rename", "give a race or a benchmark a title")
    rename.add_argument("id", metavar="ID", help=ID_HELP)
    rename.add_argument("title", metavar="TITLE", help="if empty, the prompt names the race")
    locate = action("locate", "say where a benchmark ran")
    locate.add_argument("id", metavar="ID", help="a benchmark's id, or its start")
    locate.add_argument("location", metavar="LABEL")
    regrade = action("regrade", "grade a benchmark again, with corrected expected answers")
    regrade.add_argument("id", metavar="ID", help="a benchmark's id, or its start")
    regrade.add_argument("file", metavar="FILE", nargs="?", help="its prompt file, corrected")
    action("delete", "delete them for good").add_argument("ids", metavar="ID", nargs="+")


def _add_leaderboard(commands: "Commands") -> None:
    board = commands.add_parser("leaderboard", help="each lane's medians over all saved races")
    board.set_defaults(run="leaderboard:run")
    board.add_argument("--simulated", action="store_true", help="the demo's lanes, not real ones")
    board.add_argument("--json", action="store_true", help="print the list as JSON")


def _add_sharing(commands: "Commands") -> None:
    export = commands.add_parser("export", help="write a saved race or benchmark to a file")
    export.set_defaults(run="sharing:export_saved")
    export.add_argument("id", metavar="ID", help=ID_HELP)
    export.add_argument(
        "file",
        metavar="FILE",
        help=f"a race's ends in {', '.join(RACE_FORMATS)}; a benchmark's {REPORT_HELP}",
    )
    _add_withholding(export)
    picture = export.add_argument_group("for a race's .png, .gif or .mp4")
    picture.add_argument(
        "--shape", choices=("wide", "square", "tall"), help="16:9 (the default), 1:1 or 9:16"
    )
    picture.add_argument("--logo", metavar="IMAGE", help="your logo, for the lower corner")
    picture.add_argument(
        "--hide-rivals",
        nargs="?",
        const="winner",
        metavar="LETTER",
        help="name only the winner, or only the lane with this letter (A is the first)",
    )
    read = commands.add_parser("import", help="add exported races and benchmarks to the history")
    read.set_defaults(run="sharing:import_saved")
    read.add_argument("files", metavar="FILE", nargs="+", help="a .tpsgui or .json export")


def _add_check(commands: "Commands") -> None:
    check = commands.add_parser("check", help="try each lane's key and model, and warm it up")
    check.set_defaults(run="check:run")
    _add_lane_flags(check)


def _add_inspect(commands: "Commands") -> None:
    inspect = commands.add_parser("inspect", help="show the timings and headers of requests")
    inspect.set_defaults(run="inspect:run", timeout=None)
    add = inspect.add_argument
    add("id", metavar="ID", nargs="?", help=f"{ID_HELP} (default: the latest race)")
    add("--request", type=int, metavar="N", help="one request alone, counted from 1")
    add("--key-env", metavar="NAME", help="with --curl, as for the race: adds the key's header")
    add = inspect.add_mutually_exclusive_group().add_argument
    add("--events", action="store_true", help="list every event with its time too")
    add("--curl", action="store_true", help="print each request as a curl command instead")


def _add_price(commands: "Commands") -> None:
    price = commands.add_parser("price", help="list or set your own prices")
    price.set_defaults(run="prices:run")
    price.add_argument("lane", metavar="LANE", nargs="?")
    for name in ("input", "output"):
        help_text = f"USD for a million {name} tokens"
        price.add_argument(name, metavar=name.upper(), nargs="?", type=float, help=help_text)
    for flag, tokens in (("--cached", "read from"), ("--cache-write", "written to")):
        help_text = f"USD for a million input tokens {tokens} a cache (default: as INPUT)"
        price.add_argument(flag, metavar="USD", type=float, help=help_text)
    price.add_argument(
        "--run",
        dest="run_id",
        metavar="ID",
        help="change a saved benchmark's prices instead; LANE is then a label or a letter too",
    )
    price.add_argument(
        "--monthly-requests", type=int, metavar="N", help="with --run: your volume, or 0 for none"
    )
    price.add_argument("--upstream", default="", metavar="NAME", help="for a pinned lane")
    price.add_argument("--forget", action="store_true", help="delete the lane's price")


def _add_providers(commands: "Commands") -> None:
    providers = commands.add_parser("providers", help="list, set up and test providers")
    providers.set_defaults(run="providers:show")
    providers.add_argument("--json", action="store_true", help="print the list as JSON")
    actions = providers.add_subparsers(title="actions", metavar="ACTION")

    def action(name: str, function: str, help_text: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help_text, description=help_text)
        parser.set_defaults(run=f"providers:{function}")
        parser.add_argument("name", metavar="NAME", help="a preset, or an endpoint of your own")
        return parser

    add = action("add", "add", "save an endpoint, or a preset's settings")
    add.add_argument("address", metavar="BASE_URL", nargs="?", help="the same as --url")
    add.add_argument("--url", metavar="BASE_URL", help="needed for an endpoint of your own")
    add.add_argument("--protocol", help="for an endpoint of your own (default: openai-chat)")
    add.add_argument("--key-env", metavar="NAME", help="a variable to read its key from")
    for flag, metavar, help_text in (
        (
            "--set",
            "SETTING=VALUE",
            "what the preset asks for, such as region=us-east-1 or workspace=ID",
        ),
        ("--header", "NAME:VALUE", "an extra header; with no value, it is removed"),
        ("--secret-header", "NAME", "a header whose value is asked for and kept in the keyring"),
    ):
        add.add_argument(flag, metavar=metavar, action="append", default=[], help=help_text)
    key = action("key", "key", "ask for a key, or read it from standard input, and save it")
    key.add_argument("--forget", action="store_true", help="delete the saved key instead")
    action("models", "models", "list a provider's models, which also tests its address")
    find = actions.add_parser("find", help="look for model servers on this computer")
    find.set_defaults(run="providers:find")
    action("remove", "remove", "delete an endpoint, or a preset's settings, and its keys")


def _add_vocabulary(commands: "Commands") -> None:
    vocabulary = commands.add_parser("vocabulary", help="install the tokenizer's vocabulary")
    vocabulary.set_defaults(run="vocabulary:run")
    vocabulary.add_argument(
        "file", metavar="FILE", nargs="?", help="o200k_base.tiktoken; without it, download"
    )


def _add_calibrate(commands: "Commands") -> None:
    calibrate = commands.add_parser("calibrate", help="measure tpsgui's own error on this machine")
    calibrate.set_defaults(run="calibrate:run")
    calibrate.add_argument("--json", action="store_true", help="print the result as JSON")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tpsgui",
        description="Race LLM providers side by side. With no command, open the window.",
        epilog="Exit status: 0 all well, 1 a lane failed, 2 bad input.",
    )
    parser.set_defaults(run="window:run")
    parser.add_argument("--version", action="version", version=f"tpsgui {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add in (
        _add_race,
        _add_bench,
        _add_compare,
        _add_check,
        _add_inspect,
        _add_calibrate,
        _add_history,
        _add_leaderboard,
        _add_sharing,
        _add_providers,
        _add_price,
        _add_vocabulary,
    ):
        add(commands)
    return parser
