"""Two daemons behind Debian's HAProxy, set up as docs/several-hosts.md says."""

import os
import re
import signal
import smtplib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from filterd.model.file import load_model
from filterd.state import State
from tests.support import needs
from tests.support.adapters import milter_fields, running, running_adapters, spamc
from tests.support.docs import doc_block, replaced, run_shell
from tests.support.dovecot import make_certificate
from tests.support.mail import HAM, fields, message
from tests.support.programs import HOST, PROJECT, free_port, is_listening, smtp, wait_until
from tests.support.prometheus import running_prometheus


def publish(owner, other):
    needs.program("rsync")
    run_shell(doc_block("publish").replace("mx2:/var/lib/filterd", str(other)), owner)


def running_haproxy(folder, ports, daemons):
    places = {f"{HOST}:{usual}": f"{HOST}:{port}" for usual, port in ports.items()}
    for host, daemon in zip(("192.0.2.11", "192.0.2.12"), daemons, strict=True):
        own = daemon.port, daemon.milter_port, daemon.spamd_port
        for usual, port in zip(ports, own, strict=True):
            places[f"{host}:{usual} port 10027"] = f"{HOST}:{port} port {daemon.metrics_port}"
    config = replaced((PROJECT / "deploy/haproxy/haproxy.cfg").read_text(), places)
    assert "192.0.2" not in config
    (folder / "haproxy.cfg").write_text(config)
    command = [needs.program("haproxy"), "-db", "-f", folder / "haproxy.cfg"]
    return running(command, lambda: all(map(is_listening, ports.values())))


def send_until_taken(port, number):
    """As a mail server would. Return the failures."""
    for failures in range(1000):
        try:
            with smtp(port) as client:
                client.sendmail("a@example.net", "b@example.org", message(subject=f"n{number}"))
            return failures
        except (smtplib.SMTPException, OSError) as error:
            assert getattr(error, "smtp_code", 0) < 500  # noqa: PT017
    raise AssertionError(f"message {number} was never taken")


def test_two_daemons_act_as_one(tmp_path, sink, sample_model):
    make_certificate(tmp_path)
    (tmp_path / "token").write_text("a token of enough length")
    learn = f"{HOST}:{free_port()}"
    both = "--allow-tell", "--learn-token-file", tmp_path / "token"
    owning = "--learn-listen", learn, "--learn-cert", tmp_path / "certificate.pem"
    owning += "--learn-key", tmp_path / "key.pem"
    following = "--learn-server", learn, "--learn-ca", tmp_path / "certificate.pem"
    ports = {10025: free_port(), 11332: free_port(), 783: free_port()}
    with ExitStack() as stack:
        start = stack.enter_context
        owner = start(running_adapters(tmp_path / "one", *both, *owning, relay_port=sink.port))
        (tmp_path / "two").mkdir()
        publish(owner.state, tmp_path / "two/state")
        other = start(running_adapters(tmp_path / "two", *both, *following, relay_port=sink.port))
        start(running_haproxy(tmp_path, ports, [owner, other]))
        targets = f'{owner.metrics_port}", "{HOST}:{other.metrics_port}'
        query = start(running_prometheus(tmp_path, targets))
        pool = start(ThreadPoolExecutor(8))

        def send(numbers):
            return pool.map(lambda number: send_until_taken(ports[10025], number), numbers)

        # Both work, and the totals are the sum.
        assert not any(send(range(200)))
        assert "X-Spam-Status" in milter_fields(ports[11332], HAM)
        assert spamc(ports[783], HAM, "-c").returncode == 0
        wait_until(lambda: query("sum(filterd_messages_total)") == [202], 60)
        assert min(query("sum by (instance) (filterd_messages_total)")) > 20

        # A message that the follower stamped, reported to both, counts once.
        stamped = spamc(other.spamd_port, HAM).stdout
        for daemon in (other, owner):
            assert spamc(daemon.spamd_port, stamped, "-u", "ann", "-L", "spam").returncode == 0
        wait_until(lambda: owner.log.count('report from "ann"') == 2, 60)
        wait_until(lambda: query("sum(filterd_confusion_messages)") == [1], 60)
        assert not other.series("filterd_confusion_messages")

        # Both take up a new model.
        model = load_model(sample_model).id
        State(owner.state).activate(model, sample_model.read_bytes())
        publish(owner.state, other.state)
        wait_until(lambda: query(f'count(filterd_model_info{{model="{model}"}})') == [2], 60)
        assert not any(send(range(200, 300)))
        assert all(f"model={model}".encode() in raw for raw in sink.messages[200:])
        wait_until(lambda: query("sum(filterd_messages_total)") == [303], 60)

        # One dies under load.
        doomed = [other.process.pid, *other.children()]
        failures = send(range(300, 1300))
        wait_until(lambda: len(sink.messages) > 400, 60)
        for pid in doomed:
            os.kill(pid, signal.SIGKILL)
        failures = sum(failures)
        assert "X-Spam-Status" in milter_fields(ports[11332], HAM)
        copies = Counter(fields(raw)["Subject"] for raw in sink.messages)
        assert copies.keys() == {f"n{number}" for number in range(1300)}
        assert all(raw.endswith(b"Friday?\r\n") for raw in sink.messages)
        assert copies.total() - 1300 <= failures
        passed_on = len(re.findall("outcome=accepted", owner.log))
        wait_until(lambda: query("sum(filterd_messages_total)") == [passed_on], 60)
        print(f"{failures} retries, {copies.total() - 1300} duplicates")
