"""The demo, step by step."""

import signal
import smtplib
import tempfile
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from filterd.demo.mailbox import Sample, split_mail
from filterd.demo.programs import Proxy, run_command, running_proxy
from filterd.demo.sink import Sink, running_sink
from filterd.message.headers import Headers, split_header
from filterd.message.lines import with_crlf, with_lf
from filterd.text import printable


@dataclass(frozen=True)
class Delivered:
    actual: str
    path: Path
    headers: Headers

    @property
    def verdict(self) -> str:
        return "spam" if b"x-spam-flag" in self.headers else "ham"


def give_tour(ham: Sequence[Path], spam: Sequence[Path], keep: bool) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as on Ctrl-C.
    with tempfile.TemporaryDirectory(prefix="filterd-demo-") as name:
        folder = Path(name)
        samples = split_mail(ham, spam, folder / "mail")
        print(
            f"1. Train on {'your mail' if ham else 'the sample mailbox'}, less {len(samples)}"
            " messages that are held back.\n"
        )
        run_command(folder, "filterd-train", "fit", "--data", "mail", "--state", "state")
        print("\n2. Start the proxy in front of a delivery sink, and send it those messages.\n")
        with running_sink(folder / "delivered") as sink, running_proxy(folder, sink.port) as proxy:
            delivered = [_send(sample, proxy, sink) for sample in samples]
            _show_verdicts(delivered)
            _report(delivered, folder, proxy)
            if keep:
                _stay_up(folder, proxy)
    print("Next, train on your own mail: filterd-train fit --ham PATH --spam PATH")


def _send(sample: Sample, proxy: Proxy, sink: Sink) -> Delivered:
    with smtplib.SMTP("127.0.0.1", proxy.smtp_port, "demo.localhost") as client:
        client.sendmail("sender@example.net", "office@example.org", with_crlf(sample.raw))
    path = sink.delivered[-1]
    return Delivered(sample.actual, path, split_header(with_lf(path.read_bytes()))[0])


def _show_verdicts(delivered: list[Delivered]) -> None:
    print("\n  really  verdict  score  subject")
    for message in delivered:
        score, subject = message.headers.text(b"x-spam-score"), message.headers.text(b"subject")
        remark = "" if message.verdict == message.actual else "  <- a mistake"
        print(
            f"  {message.actual:6}  {message.verdict:7} {score:>6}"
            f"  {printable(subject[:48])}{remark}"
        )
    example = max(delivered, key=lambda message: message.verdict == "spam")
    print(f"\nThe headers added to delivered/{example.path.name}:\n")
    for name, value in example.headers.fields:
        if name.startswith(b"x-spam"):
            print(f"  {name.decode().title()}: {value.decode()}")


def _report(delivered: list[Delivered], folder: Path, proxy: Proxy) -> None:
    mistakes = [message for message in delivered if message.verdict != message.actual]
    others = [message for message in delivered if message not in mistakes[:1]]
    step = "Report a mistake" if mistakes else "It made no mistake to report. Confirm its verdicts"
    print(f"\n3. {step}, and watch filterd_confusion_messages move on /metrics.")
    _show_confusion(proxy)
    if mistakes:
        _learn(mistakes[:1], folder)
        _show_confusion(proxy)
        print("Reports alone show only mistakes, so label the rest too.\n")
    _learn(others, folder)
    _show_confusion(proxy)


def _learn(messages: list[Delivered], folder: Path) -> None:
    for label in ("ham", "spam"):
        paths = [str(found.path.relative_to(folder)) for found in messages if found.actual == label]
        if paths:
            run_command(folder, "filterd", "learn", f"--{label}", "--state", "state", *paths)


def _show_confusion(proxy: Proxy) -> None:
    with closing(HTTPConnection("127.0.0.1", proxy.metrics_port)) as connection:
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    counts = {
        (sample.labels["actual"], sample.labels["predicted"]): int(sample.value)
        for family in families
        if family.name == "filterd_confusion_messages"
        for sample in family.samples
    }
    print("\n               tagged ham  tagged spam")
    for actual in ("ham", "spam"):
        print(f"  really {actual:4}  {counts[actual, 'ham']:10}  {counts[actual, 'spam']:11}")
    print()


def _stay_up(folder: Path, proxy: Proxy) -> None:
    print(
        "The proxy stays up until Ctrl-C.\n"
        f"  SMTP       127.0.0.1:{proxy.smtp_port}\n"
        f"  metrics    http://127.0.0.1:{proxy.metrics_port}/metrics\n"
        f"  delivered  {folder / 'delivered'}\n"
        f"  state      {folder / 'state'}\n"
        f"  log        {folder / 'filterd.log'}",
        flush=True,
    )
    with suppress(KeyboardInterrupt):
        signal.pause()
