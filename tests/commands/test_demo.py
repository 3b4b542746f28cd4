import re
import signal
import subprocess
from itertools import takewhile

from tests.support.mail import SPAM
from tests.support.programs import HOST, SAMPLES, SCRIPTS, is_listening, refusal, run, smtp


def test_the_demo_reports_a_true_mistake_and_leaves_the_real_state_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("FILTERD_STATE", str(tmp_path / "real"))
    monkeypatch.setenv("FILTERD_MODEL", str(tmp_path / "real.model"))
    output = run("filterd", "demo")
    assert output.count("<- a mistake") == 1
    assert "X-Spam-Flag: YES" in output
    assert re.findall(r"really spam +(\d) +(\d)", output) == [("0", "0"), ("1", "0"), ("1", "3")]
    assert not list(tmp_path.iterdir())


def test_it_takes_the_users_own_mail_and_can_stay_up():
    swapped = ["--ham", SAMPLES / "spam.mbox", "--spam", SAMPLES / "ham.mbox"]
    command = [SCRIPTS / "filterd", "demo", "--keep", *swapped]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            output = "".join(takewhile(lambda line: "metrics    " not in line, process.stdout))
            port = int(re.search(rf"SMTP +{HOST}:(\d+)", output)[1])
            with smtp(port) as client:
                client.sendmail("a@example.net", "b@example.org", SPAM)
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(20) == 0
    assert re.search(r"ham +ham +\S+ +WINNER", output)
    assert not is_listening(port)


def test_it_says_what_is_wrong_with_the_users_folders(tmp_path):
    assert "both" in refusal("filterd", "demo", "--ham", tmp_path)
    assert "found 0 ham" in refusal("filterd", "demo", "--ham", tmp_path, "--spam", tmp_path)
