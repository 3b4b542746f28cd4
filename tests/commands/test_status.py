import json

from tests.support.docs import doc_block, run_shell
from tests.support.mail import HAM, SPAM
from tests.support.programs import HOST, free_port, refusal, run, wait_until


def test_status_shows_the_rates_beside_their_coverage(daemon, sink, tmp_path):
    def status(*flags):
        return json.loads(run("filterd", "status", "--json", "--state", daemon.state, *flags))

    for raw in (HAM, HAM, SPAM, SPAM, HAM):
        daemon.send(raw)
    for label, numbers in {"ham": [0, 2], "spam": [3]}.items():
        for number in numbers:
            (tmp_path / label).mkdir(exist_ok=True)
            (tmp_path / label / str(number)).write_bytes(sink.messages[number])
        run("filterd", "learn", f"--{label}", "--state", daemon.state, tmp_path / label)
    wait_until(lambda: daemon.total("filterd_judged_messages") == 5, 60)

    facts = status("--metrics", f"{HOST}:{daemon.metrics_port}")
    rates = [
        facts["all"][name] for name in ("coverage", "false_positive_rate", "precision", "recall")
    ]
    assert rates == [0.6, 0.5, 0.5, 1.0]
    assert list(facts["models"].values()) == [facts["all"]]
    assert facts["traffic"]["messages"] == {"ham": 3, "spam": 2, "unscored": 0}
    assert "no daemon answers" in status("--metrics", f"{HOST}:{free_port()}")["traffic"]["error"]

    variables = {"FILTERD_METRICS": f"{HOST}:{daemon.metrics_port}"}
    shown = run_shell(doc_block("status"), tmp_path, FILTERD_STATE=str(daemon.state), **variables)
    assert "all 5 3 60.00% 50.00% 50.00% 100.00%" in " ".join(shown.split())
    assert "5 accepted" in shown
    assert "lower bounds" in shown


def test_a_mistyped_state_does_not_pass_for_one_without_errors(tmp_path):
    assert "not a state directory" in refusal("filterd", "status", "--state", tmp_path / "stat")
    assert not (tmp_path / "stat").exists()
