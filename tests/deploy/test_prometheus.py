"""deploy/prometheus, with Debian's Prometheus and Postfix."""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support import needs
from tests.support.docs import doc_block
from tests.support.mail import HAM, SPAM
from tests.support.postfix import running_postfix
from tests.support.programs import (
    PROJECT,
    run,
    running_daemon,
    smtp,
    wait_until,
)
from tests.support.prometheus import running_prometheus


def test_prometheus_sees_true_totals_and_a_reported_mistake(tmp_path):
    def send(raw):
        with smtp(postfix.port) as client:
            client.sendmail("sender@example.net", "office@example.org", raw)

    def cell(predicted, actual):
        return query(f'filterd_confusion_messages{{predicted="{predicted}",actual="{actual}"}}')

    with (
        running_postfix() as postfix,
        running_daemon(tmp_path, postfix.return_port, "--workers", 2) as daemon,
        running_prometheus(tmp_path, daemon.metrics_port) as query,
        ThreadPoolExecutor(8) as clients,
    ):
        postfix.connect_filter("after-queue", daemon.port)
        wait_until(lambda: set(query("filterd_messages_total")) == {0}, 60)
        list(clients.map(send, [HAM, HAM, SPAM] * 100))
        wait_until(lambda: len(postfix.delivered()) == 300, 60)
        assert len(set(re.findall(r"filterd\[(\d+)\] INFO outcome", daemon.log))) == 2
        wait_until(lambda: query("sum(filterd_messages_total)") == [300])
        assert query('filterd_messages_total{verdict="ham",protocol="smtp"}') == [200]
        assert query('filterd_messages_total{verdict="spam",protocol="smtp"}') == [100]
        assert query("filterd_scoring_seconds_count") == [300]
        assert query('filterd_relay_seconds_bucket{le="+Inf"}') == [300]
        assert query('filterd_model_info{learner="starter"}') == [1]

        tagged = {b"X-Spam-Flag" in path.read_bytes(): path for path in postfix.delivered()}
        run("filterd", "learn", "--spam", "--state", daemon.state, tagged[False])
        wait_until(lambda: cell("ham", "spam") == [1], seconds=5)
        assert query("sum(filterd_confusion_messages)") == [1]

        run("filterd", "learn", "--ham", "--state", daemon.state, tagged[True])
        wait_until(lambda: cell("spam", "ham") == [1], seconds=5)
        assert query(doc_block("false-positive query")) == [1]


def test_promtool_sees_each_alert_fire_and_each_says_what_to_do():
    folder, promtool = PROJECT / "deploy/prometheus", needs.program("promtool")
    cases = sorted(folder.glob("*_test.yml"))
    subprocess.run([promtool, "check", "config", folder / "prometheus.yml"], check=True)
    subprocess.run([promtool, "test", "rules", *cases], check=True)
    rules = (folder / "rules.yml").read_text()
    alerts = set(re.findall(r"- alert: (\w+)", rules))
    assert rules.count("action: ") == len(alerts)
    assert alerts == set(re.findall(r'alertname="(\w+)"', "".join(map(Path.read_text, cases))))
    page = (PROJECT / "docs/monitoring.md").read_text()
    assert alerts == set(re.findall(r"^\| `(Filterd\w+)`", page, re.MULTILINE))
    assert set(re.findall(r"filterd_\w+", re.sub(r"_(sum|count|bucket)\b", "", rules))) <= set(
        re.findall(r"^\| `(filterd_\w+)`", page, re.MULTILINE)
    )
