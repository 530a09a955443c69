import gzip
import json
import signal

import pytest
from msgspec.structs import replace

from tests.support import chat, votes
from tests.support.server import HANG, response
from tpsgui.cli.main import main
from tpsgui.model.plan import Checks
from tpsgui.model.plan_file import write_plan
from tpsgui.model.votes import VERSION, Vote
from tpsgui.store.history import History
from tpsgui.system.paths import data_dir

QUESTIONS = 2 * (2 * votes.CASES + 20)


def bench(json_of, serve, folder, *flags, **plan):
    write_plan(votes.purchase(serve(votes.vendor), folder, **plan), folder / "plan.toml")
    return json_of("bench", str(folder / "plan.toml"), *flags)


def right(printed):
    vendors = printed["recommendation"]["vendors"]
    return {each["lane"]: each["tests"][1] for each in vendors}


def test_only_a_sound_judge_decides_and_it_resumes_after_a_cap(json_of, serve, tmp_path, capsys):
    run, judge = bench(json_of, serve, tmp_path), serve(votes.judge)
    assert (run["recommendation"]["lane"], run["recommendation"]["leader"]) == (None, "junk")
    for habit in ("first", "long"):
        printed = json_of("judge", run["id"], "--lane", judge.lane(habit))
        assert printed["recommendation"]["lane"] is None and not printed["judges"][0]["trusted"]
    assert len(judge.requests) < QUESTIONS  # the two together: each was dropped after its controls
    broken = serve(response(401, {"error": {"message": "Bad key"}}))
    assert main(["judge", run["id"], "--lane", broken.lane()]) == 2
    assert "keeps failing" in capsys.readouterr().err and len(broken.requests) < 12

    judge = serve(votes.judge)
    lane = judge.lane("sound")
    assert main(["judge", run["id"], "--lane", lane, "--cap", "1"]) == 2
    assert "No price is known" in capsys.readouterr().err and not judge.requests
    assert main(["price", lane, "100", "0"]) == 0
    printed = json_of("judge", run["id"], "--lane", lane, "--cap", "0.21")
    assert 0 < len(judge.requests) < QUESTIONS and printed["judges"][0]["cost_usd"] <= 0.21
    assert printed["recommendation"]["lane"] is None
    printed = json_of("judge", run["id"])
    assert len(judge.requests) == QUESTIONS and printed["recommendation"]["lane"] == "fair"
    junk = right(printed)["junk"]
    assert (junk["outcome"], junk["model_judged"], junk["checked_share"]) == ("fail", True, 1)
    assert len(junk["votes"]["lost_requests"]) == votes.CASES // 3
    assert main(["report", run["id"], "--out", str(tmp_path / "report.html")]) == 0
    report = (tmp_path / "report.html").read_text()
    assert "model-judged by" in report and "names the parcel" not in report


def test_a_private_plans_judge_votes_from_memory_and_leaves_no_text(
    json_of, serve, tmp_path, capsys
):
    def sometimes_unreadable(request):
        text = request.json["messages"][-1]["content"]
        return chat.reply("Hmm, penguins.") if "parcel 101?" in text else votes.judge(request)

    checks = Checks(judge=votes.priced(serve(sometimes_unreadable).lane("sound"), "umpire", 1))
    printed = bench(json_of, serve, tmp_path, "--private", checks=checks, spending_cap_usd=5)
    assert printed["recommendation"]["lane"] == "fair" and printed["judges"][0]["name"] == "umpire"
    assert right(printed)["fair"]["votes"]["by_judge"] == votes.CASES - 1
    assert not any(vote.reply for vote in History(print).open(printed["id"]).votes())
    assert main(["judge", printed["id"]]) == 2 and "in memory" in capsys.readouterr().err
    assert main(["bench", str(tmp_path / "plan.toml"), "--private", "--dry-run"]) == 0
    said = capsys.readouterr().out
    assert "will be sent to the judge umpire" in said and "This run is private" in said


def test_reviewers_votes_merge_and_an_undone_one_stays_undone(
    json_of, serve, tmp_path, monkeypatch
):
    run_id, home = bench(json_of, serve, tmp_path, rounds=1)["id"], data_dir()
    ann = Vote(version=VERSION, voter="ann", case=0, lane=0, against="log", score=-1, cast_s=10)
    History(print).cast(run_id, [ann, replace(ann, case=1)])
    first, second = tmp_path / "ann.tpsgui", tmp_path / "bob.json"
    assert main(["export", run_id, str(first)]) == 0
    History(print).cast(run_id, [ann.withdrawn(5)])  # by a clock that was put back
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TPSGUI_HOME", str(tmp_path / "bob"))
        assert main(["import", str(first)]) == 0 and data_dir() != home
        History(print).cast(run_id, [replace(ann, voter="bob", score=0)])
        assert main(["export", run_id, str(second)]) == 0
    for _ in range(2):
        assert main(["import", str(second)]) == 0
    found = {(v.voter, v.case): v.score for v in History(print).open(run_id).votes()}
    assert found == {("ann", 0): None, ("ann", 1): -1, ("bob", 0): 0}

    header, rest = gzip.decompress(first.read_bytes()).split(b"\n", 1)
    for fault in ({"version": VERSION + 1}, {"lane": 7}, {"score": 5}):
        changed = json.loads(header)
        changed["votes"][0] |= fault
        first.write_bytes(gzip.compress(json.dumps(changed).encode() + b"\n" + rest))
        assert main(["import", str(first)]) == 2


def test_a_judge_settles_free_text_and_a_stop_loses_no_vote(json_of, serve, tmp_path):
    def stop_once(request):
        if len(judge.requests) == 45:
            signal.raise_signal(signal.SIGINT)
            return HANG
        return votes.judge(request)

    judge, plan = serve(stop_once), votes.purchase(serve(votes.vendor), tmp_path)
    rows = (
        {"prompt": f"Where is parcel {n}?", "expected": f"Parcel {n} is on its way to you now."}
        for n in range(100, 124)
    )
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
    checks = Checks(min_correct=0.9, judge=judge.lane("sound"))
    write_plan(replace(plan, rounds=4, checks=checks), tmp_path / "plan.toml")
    stopped = json_of("bench", str(tmp_path / "plan.toml"), status=130)
    assert stopped["recommendation"]["lane"] is None and right(stopped)["junk"]["unsettled"] > 0
    printed = json_of("judge", stopped["id"])
    assert printed["recommendation"]["lane"] == "fair" and printed["recommendation"]["model_judged"]
    assert right(printed)["junk"]["share"] == pytest.approx(2 / 3)
    assert len(judge.requests) <= 2 * (48 + 20) + 2  # but for the two in flight
