import os
import signal
import smtplib
import socket
import time

import pytest

from filterd import load_model
from filterd.feedback.store import open_store
from filterd.server.supervisor import TICK_SECONDS
from filterd.state import State
from tests.support.mail import HAM, SPAM, fields
from tests.support.next_server import next_server
from tests.support.programs import (
    HOST,
    SAMPLE_MAIL,
    free_port,
    is_listening,
    refusal,
    run,
    running_daemon,
    smtp,
    wait_until,
)


def test_a_new_model_is_picked_up_on_an_open_connection_and_a_broken_one_is_not(
    tmp_path, sink, sample_model
):
    def model_in_use():
        client.sendmail("a@example.net", "b@example.org", HAM)
        return fields(sink.messages[-1])["X-Spam-Status"].rpartition("model=")[2]

    trained = load_model(sample_model).id
    with running_daemon(tmp_path, sink.port) as daemon, smtp(daemon.port) as client:
        assert "running on the starter model" in daemon.log
        assert model_in_use() == load_model().id
        run("filterd-train", "fit", *SAMPLE_MAIL, "--state", daemon.state)
        wait_until(lambda: model_in_use() == trained and f"using model {trained}" in daemon.log)
        wait_until(lambda: daemon.series("filterd_model_info", model=trained, learner="svm"))

        (daemon.state / "active.model").write_bytes(sample_model.read_bytes()[:-1])
        wait_until(lambda: f"refused a new model, and kept {trained}" in daemon.log)
        (daemon.state / "active.model").unlink()
        wait_until(lambda: "No such file" in daemon.log)
        assert model_in_use() == trained
        assert daemon.total("filterd_model_info", model=trained) == 1


def test_dead_processes_are_replaced_and_their_counts_kept(daemon, sink):
    daemon.send(SPAM)
    assert daemon.total("filterd_messages_total") == 1
    for pid in daemon.children():
        os.kill(pid, signal.SIGKILL)
    daemon.process.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.log.count("starting another") == 3)
    daemon.send(SPAM)
    assert daemon.total("filterd_messages_total", verdict="spam") == len(sink.messages) == 2


def test_a_stop_lets_the_message_on_its_way_through(daemon, sink):
    with smtp(daemon.port) as idle, smtp(daemon.port) as busy:
        busy.ehlo(), busy.mail("a@example.net"), busy.rcpt("b@example.org")
        daemon.process.terminate()
        assert idle.getreply()[0] == 421
        time.sleep(3 * TICK_SECONDS)  # The process for labels ends meanwhile.
        assert busy.data(HAM)[0] == 250
        assert busy.getreply()[0] == 421
    assert daemon.process.wait(10) == 0
    assert len(sink.messages) == 1
    with open_store(State(daemon.state).labels) as store:
        assert store.totals().delivered.total() == 1


def test_workers_do_not_outlive_the_daemon(daemon):
    daemon.send(HAM)
    daemon.process.kill()
    wait_until(lambda: not is_listening(daemon.port) and not is_listening(daemon.metrics_port))


def test_a_retried_message_counts_once(tmp_path):
    faults = [True, False]
    with (
        next_server(lambda stage: stage == b"." and faults.pop(0)) as server,
        running_daemon(tmp_path, server.port) as daemon,
    ):
        with pytest.raises(smtplib.SMTPDataError, match="421"):
            daemon.send(HAM)
        daemon.send(HAM)
        assert daemon.total("filterd_messages_total") == 1
        assert daemon.total("filterd_deliveries_total", outcome="failed") == 1
        assert daemon.total("filterd_relay_faults_total") == 1


def test_a_damaged_label_store_stops_neither_mail_nor_the_other_metrics(daemon):
    (daemon.state / "labels.sqlite").write_bytes(b"damaged" * 100)
    daemon.send(HAM)
    assert daemon.total("filterd_messages_total") == 1
    assert not daemon.series("filterd_confusion_messages")


def test_a_bad_set_up_fails_at_once_in_one_line(tmp_path):
    (tmp_path / "bad.model").write_text("hello")
    address = f"{HOST}:{free_port()}"
    serve = "filterd", "serve", "--listen", address
    assert "not a filterd model" in refusal(*serve, "--model", tmp_path / "bad.model")
    assert "is filterd itself" in refusal(*serve, "--relay", address.replace(HOST, "localhost"))
    assert "state directory" in refusal(*serve, "--state", tmp_path / "bad.model/state")
    with socket.create_server((HOST, 0)) as taken:
        line = refusal(*serve, "--metrics", f"{HOST}:{taken.getsockname()[1]}")
    assert "in use. Pass another --metrics" in line
