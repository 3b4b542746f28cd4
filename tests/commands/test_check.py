import gzip
import subprocess
import sys

from filterd import load_model
from tests.support.mail import HAM, SPAM
from tests.support.mailboxes import write
from tests.support.programs import SAMPLE_MAIL, SCRIPTS, attempt, check, refusal, run


def test_files_and_standard_input_score_as_the_api_does(tmp_path, sample_model):
    path = tmp_path / "ham.eml"
    path.write_bytes(HAM)
    verdict = load_model(sample_model).score(HAM)
    expected = {"score": verdict.score, "probability": verdict.probability, "spam": False}
    assert check("--model", sample_model, path) == [{"path": str(path), **expected}]
    assert check("--model", sample_model, stdin=HAM) == [{"path": "-", **expected}]
    assert check(stdin=SPAM) == [{"path": "-", "score": 1000, "probability": 1, "spam": True}]


def test_what_is_not_mail_is_scored_with_a_note(tmp_path):
    (tmp_path / "pasted").write_bytes(b"Microsoft Mail Internet Headers Version 2.0\r\n" + HAM)
    done = attempt("filterd", "check", "--json", tmp_path / "pasted", "-", stdin=HAM)
    assert len(done.stdout.splitlines()) == 2
    [line] = done.stderr.splitlines()
    assert "pasted is not mail" in line


def test_a_named_folder_inside_another_is_scored_once_and_not_called_skipped(tmp_path):
    write(tmp_path, {"cur/1": HAM, ".Junk/cur/2": SPAM})
    done = attempt("filterd", "check", "--json", tmp_path, tmp_path / ".Junk")
    assert (len(done.stdout.splitlines()), done.stderr) == (2, "")


def test_a_recipient_may_stand_in_angle_brackets():
    policy = "--config", "/dev/stdin", "--text", "Hello", "--recipient"
    table = b'[domains."example.org"]\nthreshold = 25'
    names = "<a@example.org>", "a@example.org", "a@example.net"
    bracketed, bare, other = (check(*policy, name, stdin=table) for name in names)
    assert bracketed == bare != other


def test_the_model_is_the_named_one_else_the_active_one_else_the_starter(tmp_path, sample_model):
    text = "--text", "You have won a cash prize, claim it now", "--state", tmp_path
    assert "starter" in attempt("filterd", "check", *text).stderr
    starter, named = check(*text), check(*text, "--model", sample_model)
    run("filterd-train", "fit", *SAMPLE_MAIL, "--state", tmp_path, "--learner", "nb")
    active = check(*text)
    assert len({found[0]["score"] for found in (starter, named, active)}) == 3
    assert check(*text, "--model", sample_model) == named


def test_a_files_name_stays_text(tmp_path):
    (tmp_path / "a\x1b[2J\nb\udcff.eml").write_bytes(HAM)
    assert (
        run("filterd", "check", tmp_path) == f"ham     0.0  {tmp_path}/a\\x1b[2J\\nb\\udcff.eml\n"
    )


def test_many_messages_keep_their_order_and_their_own_scores(tmp_path, sample_model):
    raws = [HAM + b"prize " * number + b"x" * 30_000 * (number % 5) for number in range(70)]
    for number, raw in enumerate(raws):
        (tmp_path / f"{number}.eml").write_bytes(raw)
    model = load_model(sample_model)
    assert [(one["path"], one["score"]) for one in check("--model", sample_model, tmp_path)] == [
        (f"{tmp_path}/{number}.eml", model.score(raw).score) for number, raw in enumerate(raws)
    ]


def test_messages_before_an_unreadable_one_are_reported(tmp_path):
    (tmp_path / "good").write_bytes(HAM)
    (tmp_path / "cut").write_bytes(gzip.compress(HAM)[:-20])
    result = attempt("filterd", "check", tmp_path / "good", tmp_path / "cut")
    assert (result.returncode, result.stdout) == (1, f"ham     0.0  {tmp_path}/good\n")
    assert "cut short" in result.stderr


def test_a_closed_input_or_output_gives_no_traceback():
    script = (
        f"{SCRIPTS}/filterd check --json --text hello >&- && {SCRIPTS}/filterd check --json <&-"
    )
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stderr.startswith("filterd: no message was given")


def test_failures_take_one_line(tmp_path):
    assert "does not exist" in refusal("filterd", "check", tmp_path / "gone")
    assert "No such file" in refusal("filterd", "check", "--model", tmp_path / "gone")
    assert "--help" in refusal("filterd", "check", "--frobnicate")


def test_the_daemons_side_imports_no_training_library():
    script = (
        "import sys, filterd.commands.main, filterd.commands.learn; light = set(sys.modules);"
        "import filterd.commands.serve, filterd.commands.check;"
        "print('numpy' in light, {'sklearn', 'scipy', 'bs4'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]) == b"False set()\n"
