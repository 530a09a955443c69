"""The commands and their flags. `run` names the module and function that carry each out."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from tpsgui import __version__
from tpsgui.reports.formats import BENCH_FORMATS, PAGE_FORMATS, RACE_FORMATS

if TYPE_CHECKING:
    Commands = argparse._SubParsersAction[argparse.ArgumentParser]

LANE_HELP = (
    "PROVIDER/MODEL or PROVIDER/MODEL@BASE_URL, such as demo/sprinter or "
    "openai-chat/my-model@http://localhost:8000/v1; give several, or repeat the flag"
)
ID_HELP = "a race's or benchmark's id from `tpsgui history`, or its first characters"
BENCH_ID_HELP = "a benchmark's id from `tpsgui history`, or its first characters"
REPORT_HELP = f"the report to write; its name ends in {', '.join(BENCH_FORMATS)}"


def _amount(unit: str, most: float, text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= most:
            return float(text)
    raise argparse.ArgumentTypeError(f"must be a number of {unit} above 0")


_seconds = partial(_amount, "seconds", sys.float_info.max)
_dollars = partial(_amount, "US dollars", 1e12)


def _add_prompt_choice(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    for name, effect in (
        ("include", "put a prompt file's text and the replies into HTML, PDF and Excel reports"),
        ("withhold", "leave all of a benchmark's prompts and replies out of every output"),
    ):
        choice.add_argument(
            f"--{name}-prompts",
            action="store_const",
            dest="prompts",
            const=name,
            default="default",
            help=effect,
        )


def _add_key_permission(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--allow-key-in-prompt",
        action="store_true",
        help="send a prompt that holds an API key without asking",
    )


def _add_lane_flags(parser: argparse.ArgumentParser, in_turn: bool = False) -> None:
    add = parser.add_argument
    add("--lane", action="extend", nargs="+", default=[], help=LANE_HELP)
    model_help = "a lane on every host that serves this model and is ready"
    add("--model", action="append", default=[], metavar="QUERY", help=model_help)
    add("--line-up", metavar="NAME", help="the lanes of a line-up saved in the window")
    add("--max-tokens", type=int, metavar="N", help="the token limit of each reply")
    add("--temperature", type=float, metavar="T", help="the temperature (default: the provider's)")
    add("--effort", metavar="LEVEL", help="reasoning effort for each --lane, such as low, or off")
    add("--upstream", metavar="NAME", help="the provider that OpenRouter or Hugging Face must use")
    add("--extra", metavar="JSON", default="", help="JSON fields to add to each --lane's request")
    add("--timeout", type=_seconds, metavar="S", help="seconds to wait for text (default: 300)")
    add("--key-env", metavar="NAME", help="the variable that holds the key for lanes with a URL")
    if in_turn:
        parser.set_defaults(one_at_a_time=True)
        return
    add(
        "--one-at-a-time",
        action="store_true",
        help="run lanes in turn, for models that share a machine",
    )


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
    add("--max-steps", type=int, metavar="N", help="stop each agent after N requests (default: 10)")
    add("--example-agent", action="store_true", help="in place of PROMPT: race the example agent")
    add("--plan", metavar="FILE", help="in place of PROMPT and lanes: a plan of one request, or -")
    add("--repeat", type=int, metavar="N", help="run N rounds as a benchmark, for a verdict")
    add("--cap", type=_dollars, metavar="USD", help="with --repeat: a spending cap")
    race.add_argument("--window", action="store_true", help="run the race in the window")
    race.add_argument("--json", action="store_true", help="print the result as JSON")
    race.add_argument("--private", action="store_true", help="save no prompt or reply text")
    race.add_argument("--location", metavar="LABEL", help="where you are, saved with the race")


def _add_diagnose(commands: "Commands") -> None:
    diagnose = commands.add_parser("diagnose", help="find out why a lane is slow")
    diagnose.set_defaults(run="diagnose:run", example_agent=False)
    add = diagnose.add_argument
    add("prompt", metavar="PROMPT", nargs="?", help="the prompt, or - to read standard input")
    add("--request", metavar="FILE", help="in place of PROMPT: a curl command or a JSON body, or -")
    add("--system", default="", metavar="TEXT", help="a system prompt")
    _add_lane_flags(diagnose, in_turn=True)
    _add_key_permission(diagnose)
    add("--cap", type=_dollars, metavar="USD", help="a spending cap")
    add("--dry-run", action="store_true", help="show the requests, time and cost, and send nothing")
    add("--json", action="store_true", help="print the findings as JSON")
    add("--private", action="store_true", help="save no prompt or reply text")
    add("--location", metavar="LABEL", help="where you are, saved with the diagnosis")


def _add_bench(commands: "Commands") -> None:
    bench = commands.add_parser("bench", help="run the benchmark that a plan file describes")
    bench.set_defaults(run="bench:run", timeout=None)  # the plan has the timeout
    add = bench.add_argument
    add("plan", metavar="PLAN.toml", nargs="?", help="the plan, or -; not needed with --resume")
    add("--json", action="store_true", help="print the result as JSON")
    add("--key-env", metavar="NAME", help="the variable that holds the key for lanes with a URL")
    add("--report", metavar="FILE", action="append", default=[], help=REPORT_HELP)
    _add_prompt_choice(bench)
    _add_key_permission(bench)
    add("--require-slo", action="store_true", help="exit with 1 unless every lane passes the SLO")
    add("--cap", type=_dollars, metavar="USD", help="a spending cap, in place of the plan's")
    add("--private", action="store_true", help="save no prompt or reply text")
    add("--location", metavar="LABEL", help="where you are, saved with the benchmark")
    add = bench.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="show the requests, time and cost, and send nothing")
    add("--resume", metavar="ID", help="continue a benchmark that was stopped")

    report = commands.add_parser("report", help="write a report on one or more saved benchmarks")
    report.set_defaults(run="bench_reports:report")
    report.add_argument("ids", metavar="ID", nargs="+", help=BENCH_ID_HELP)
    report.add_argument("--out", metavar="FILE", required=True, help=REPORT_HELP)
    _add_prompt_choice(report)


def _add_traffic(commands: "Commands") -> None:
    traffic = commands.add_parser("traffic", help="show what a log of requests holds")
    traffic.set_defaults(run="traffic:run")
    add = traffic.add_argument
    add("files", metavar="FILE", nargs="+", help="a log or prompt file; several make one log")
    add("--json", action="store_true", help="print the result as JSON")
    field_help = "a field that is part of each prompt, if the layout is not a known one"
    add("--field", metavar="NAME", action="append", default=[], help=field_help)
    add("--time-unit", choices=("s", "ms"), help="the unit of a trace's times")
    add("--block-tokens", type=_block_tokens, metavar="N", help="the size of a trace's blocks")


def _block_tokens(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= 100_000):
        raise argparse.ArgumentTypeError("give a whole number from 1 to 100,000")
    return int(text)


def _add_compare(commands: "Commands") -> None:
    compare = commands.add_parser("compare", help="show what changed between two saved runs")
    compare.set_defaults(run="compare:run")
    add = compare.add_argument
    add("old", metavar="OLD", help=ID_HELP)
    add("new", metavar="NEW", help="the later run's id")
    add("--json", action="store_true", help="print the changes as JSON")
    add("--fail-on-regression", action="store_true", help="exit with 1 if anything got worse")
    report_help = f"a report to write; its name ends in {', '.join(PAGE_FORMATS)}"
    add("--report", "--out", metavar="FILE", action="append", default=[], help=report_help)


def _add_terms(commands: "Commands") -> None:
    terms = commands.add_parser("terms", help="decide a saved benchmark again on other terms")
    terms.set_defaults(run="terms:run")
    add = terms.add_argument
    add("id", metavar="ID", help=BENCH_ID_HELP)
    slo_help = "limits such as first_answer_s=2 or tokens_per_s=none; none alone removes the SLO"
    add("--slo", metavar="KEY=VALUE", action="extend", nargs="+", default=[], help=slo_help)
    add("--monthly-requests", type=int, metavar="N", help="your volume; 0 for unknown")
    add("--incumbent", metavar="LANE", help="the vendor in use today, by label or letter, or none")
    add("--prefer", choices=("cost", "speed"), help="which of the vendors that pass is preferred")
    add("--reset", action="store_true", help="go back to the plan's terms and prices")
    add("--json", action="store_true", help="print the result as JSON")


def _add_judge(commands: "Commands") -> None:
    judge = commands.add_parser("judge", help="have a model vote on a saved benchmark's answers")
    judge.set_defaults(run="judge:run", timeout=None)
    add = judge.add_argument
    add("id", metavar="ID", help=BENCH_ID_HELP)
    add("--lane", help="the judge, as PROVIDER/MODEL (default: the last one, or the plan's)")
    add("--cap", type=_dollars, metavar="USD", help="the most that this judge may spend on the run")
    add("--key-env", metavar="NAME", help="the variable that holds the key for a lane with a URL")
    add("--json", action="store_true", help="print the result as JSON")


def _add_history(commands: "Commands") -> None:
    history = commands.add_parser("history", help="list and manage saved races and benchmarks")
    history.set_defaults(run="history:races")
    history.add_argument("--json", action="store_true", help="print the list as JSON")
    for flag, metavar, help_text in (
        ("--search", "TEXT", "words in the title, prompt, lanes, notes or location"),
        ("--provider", "NAME", "list only runs that used this provider"),
        ("--model", "NAME", "list only runs that used this model"),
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
        "--json", action="store_true", default=argparse.SUPPRESS, help="print the run as JSON"
    )
    rename = action("rename", "give a race or a benchmark a title")
    rename.add_argument("id", metavar="ID", help=ID_HELP)
    rename.add_argument("title", metavar="TITLE", help="the new title; an empty one removes it")
    locate = action("locate", "record where a benchmark ran")
    locate.add_argument("id", metavar="ID", help=BENCH_ID_HELP)
    locate.add_argument("location", metavar="LABEL", help="the place, such as Frankfurt")
    regrade = action("regrade", "grade a benchmark again, with corrected expected answers")
    regrade.add_argument("id", metavar="ID", help=BENCH_ID_HELP)
    regrade.add_argument("file", metavar="FILE", nargs="?", help="its prompt file, corrected")
    delete = action("delete", "delete races or benchmarks permanently")
    delete.add_argument("ids", metavar="ID", nargs="+", help=ID_HELP)


def _add_leaderboard(commands: "Commands") -> None:
    board = commands.add_parser("leaderboard", help="show each lane's medians over all saved races")
    board.set_defaults(run="leaderboard:run")
    board.add_argument(
        "--simulated", action="store_true", help="show demo lanes instead of real ones"
    )
    board.add_argument("--json", action="store_true", help="print the list as JSON")


def _add_sharing(commands: "Commands") -> None:
    export = commands.add_parser("export", help="write a saved race or benchmark to a file")
    export.set_defaults(run="sharing:export_saved")
    export.add_argument("id", metavar="ID", help=ID_HELP)
    export.add_argument(
        "file",
        metavar="FILE",
        help=f"the suffix chooses the format: {', '.join(RACE_FORMATS)} for a race; "
        f"{', '.join(BENCH_FORMATS)} for a benchmark",
    )
    _add_prompt_choice(export)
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
    add("--request", type=int, metavar="N", help="show only request N, counting from 1")
    add("--key-env", metavar="NAME", help="with --curl: the variable that held the race's key")
    add = inspect.add_mutually_exclusive_group().add_argument
    add("--events", action="store_true", help="list every event with its time too")
    add("--curl", action="store_true", help="print each request as a curl command instead")


def _add_price(commands: "Commands") -> None:
    price = commands.add_parser("price", help="list or set your own prices")
    price.set_defaults(run="prices:run")
    price.add_argument("lane", metavar="LANE", nargs="?", help="PROVIDER/MODEL; omit it to list")
    for name in ("input", "output"):
        help_text = f"USD for a million {name} tokens"
        price.add_argument(name, metavar=name.upper(), nargs="?", type=float, help=help_text)
    for flag, tokens in (("--cached", "read from"), ("--cache-write", "written to")):
        help_text = f"USD for a million input tokens {tokens} a cache (default: INPUT)"
        price.add_argument(flag, metavar="USD", type=float, help=help_text)
    price.add_argument(
        "--run",
        dest="run_id",
        metavar="ID",
        help="change a saved benchmark's prices instead; LANE may then be a label or a letter",
    )
    price.add_argument(
        "--per-hour",
        metavar="USD",
        type=float,
        help="with --run, the price of a server by the hour",
    )
    price.add_argument(
        "--monthly-requests",
        type=int,
        metavar="N",
        help="with --run: your requests a month; 0 removes the figure",
    )
    price.add_argument(
        "--upstream",
        default="",
        metavar="NAME",
        help="price the lane as pinned to this upstream provider",
    )
    price.add_argument("--forget", action="store_true", help="delete the lane's price")


def _add_providers(commands: "Commands") -> None:
    providers = commands.add_parser("providers", help="list, set up and test providers")
    providers.set_defaults(run="providers:show")
    providers.add_argument("--json", action="store_true", help="print the list as JSON")
    actions = providers.add_subparsers(title="actions", metavar="ACTION")

    def action(name: str, function: str, help_text: str) -> argparse.ArgumentParser:
        parser = actions.add_parser(name, help=help_text, description=help_text)
        parser.set_defaults(run=f"providers:{function}")
        parser.add_argument(
            "name", metavar="NAME", help="a built-in provider (preset), or your own endpoint"
        )
        return parser

    add = action("add", "add", "save an endpoint, or a preset's settings")
    add.add_argument("address", metavar="BASE_URL", nargs="?", help="the same as --url")
    add.add_argument("--url", metavar="BASE_URL", help="the address of your own endpoint")
    add.add_argument("--protocol", help="your own endpoint's protocol (default: openai-chat)")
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
    help_text = "save the keys of a .env file in the keyring"
    read = actions.add_parser("import", help=help_text, description=help_text)
    read.set_defaults(run="providers:import_keys")
    read.add_argument("file", metavar="FILE", nargs="?", default=".env", help="(default: .env)")
    read.add_argument("--dry-run", action="store_true", help="show what it holds, and save nothing")
    action("remove", "remove", "delete an endpoint, or a preset's settings, and its keys")


def _add_hosts(commands: "Commands") -> None:
    hosts = commands.add_parser("hosts", help="show who serves a model, and at what price")
    hosts.set_defaults(run="hosts:run")
    hosts.add_argument("query", metavar="QUERY", nargs="+", help="a model's name, in any spelling")
    hosts.add_argument("--json", action="store_true", help="print the list as JSON")


def _add_vocabulary(commands: "Commands") -> None:
    vocabulary = commands.add_parser("vocabulary", help="install the tokenizer's vocabulary")
    vocabulary.set_defaults(run="vocabulary:run")
    vocabulary.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        help="a copy of o200k_base.tiktoken (default: download it)",
    )


def _add_calibrate(commands: "Commands") -> None:
    calibrate = commands.add_parser("calibrate", help="measure tpsgui's own error on this machine")
    calibrate.set_defaults(run="calibrate:run")
    calibrate.add_argument("--json", action="store_true", help="print the result as JSON")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tpsgui",
        description="Race LLM providers side by side. With no command, open the window.",
        epilog="Exit status: 0 success, 1 a lane or a check failed, 2 bad input, 130 interrupted.",
    )
    parser.set_defaults(run="window:run")
    parser.add_argument("--version", action="version", version=f"tpsgui {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add in (
        _add_race,
        _add_diagnose,
        _add_bench,
        _add_traffic,
        _add_compare,
        _add_terms,
        _add_judge,
        _add_check,
        _add_inspect,
        _add_calibrate,
        _add_history,
        _add_leaderboard,
        _add_sharing,
        _add_providers,
        _add_hosts,
        _add_price,
        _add_vocabulary,
    ):
        add(commands)
    return parser
