"""CPU and memory of the whole proxy (receive, score, stamp, relay, log) on real mail."""

import argparse
import os
import smtplib
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.mail import fitted_model, shuffled
from benchmarks.processes import HOST, SCRIPTS, children, cpu_seconds, free_port, memory_mib, server
from benchmarks.rspamd import leave_the_network, running_rspamd
from filterd.message.lines import with_crlf

CLIENTS = 8


@dataclass
class Contender:
    name: str
    pids: list[int]
    send: Callable[[Sequence[bytes]], object]
    cpu_ms: list[float] = field(default_factory=list)
    per_second: list[float] = field(default_factory=list)

    def run_pass(self, mail: Sequence[bytes]) -> None:
        cpu, started = cpu_seconds(self.pids), time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(self.send, [mail[client::CLIENTS] for client in range(CLIENTS)]))
        self.per_second.append(len(mail) / (time.perf_counter() - started))
        self.cpu_ms.append(1000 * (cpu_seconds(self.pids) - cpu) / len(mail))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.proxy", description=__doc__)
    parser.add_argument("train", type=Path, help="a folder with ham/ and spam/, to learn from")
    parser.add_argument("mail", type=Path, help="the mail to send")
    parser.add_argument("--rspamd", action="store_true", help="measure it too; needs root")
    parser.add_argument("--passes", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.rspamd:
        leave_the_network()
    mail = [with_crlf(found.raw) for found in shuffled(arguments.mail)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        pid, port = start_filterd(stack, folder, fitted_model(arguments.train, folder))
        contenders = [
            Contender("filterd, connections reused", [pid], partial(_send, port)),
            Contender("filterd, a connection a message", [pid], partial(_send_singly, port)),
        ]
        if arguments.rspamd:
            contenders.append(_start_rspamd(stack, folder, arguments.train))
        # In turn, so that a noisy machine weighs on all alike.
        for _ in range(arguments.passes):
            for contender in contenders:
                contender.run_pass(mail)
        worker_mib = max(map(memory_mib, children(pid)))
    size = statistics.mean(map(len, mail)) / 1000
    print(f"{len(mail):,} messages of {size:.1f} KB on average, {CLIENTS} clients, one worker.\n")
    _print_table(contenders, contenders[-1] if arguments.rspamd else None)
    print(f"\nThe worker's peak resident memory: {worker_mib:.0f} MiB.")


def start_filterd(stack: ExitStack, folder: Path, model: Path) -> tuple[int, int]:
    state = ["--state", folder / "state", "--model", model]
    sink_port, port = free_port(), free_port()
    user = ["-u", "nobody"] if os.geteuid() == 0 else []
    sink = ["/usr/sbin/smtp-sink", *user, f"{HOST}:{sink_port}", 128]
    stack.enter_context(server(sink, sink_port, folder / "sink.log"))
    serve = [SCRIPTS / "filterd", "serve", *state, "--workers", 1]
    serve += ["--listen", f"{HOST}:{port}", "--relay", f"{HOST}:{sink_port}"]
    return stack.enter_context(server(serve, port, folder / "filterd.log")), port


def _start_rspamd(stack: ExitStack, folder: Path, train: Path) -> Contender:
    rspamd = stack.enter_context(running_rspamd(folder))
    lessons = shuffled(train / "ham", train / "spam")
    for found in lessons:
        rspamd.learn("spam" if found.origin.startswith(str(train / "spam")) else "ham", found.raw)
    if not any(b"BAYES_" in rspamd.scan(found.raw) for found in lessons):
        raise SystemExit("rspamd's Bayes is off: it needs 200 each of ham and spam.")
    name = "rspamd, rules and Bayes, scan only"
    return Contender(name, rspamd.pids, lambda mail: [rspamd.scan(raw) for raw in mail])


def _send(port: int, mail: Sequence[bytes]) -> None:
    with smtplib.SMTP(HOST, port, "client.localhost") as client:
        for raw in mail:
            client.sendmail("sender@example.net", "recipient@example.org", raw)


def _send_singly(port: int, mail: Sequence[bytes]) -> None:
    for raw in mail:
        _send(port, [raw])


def _print_table(contenders: list[Contender], peer: Contender | None) -> None:
    print("| | CPU ms a message | range | messages/s | share of rspamd's CPU |")
    print("|---|---|---|---|---|")
    for contender in contenders:
        cpu, rate = map(statistics.median, (contender.cpu_ms, contender.per_second))
        spread = f"{min(contender.cpu_ms):.2f}-{max(contender.cpu_ms):.2f}"
        share = f"{cpu / statistics.median(peer.cpu_ms):.2f}" if peer else "not measured"
        print(f"| {contender.name} | {cpu:.2f} | {spread} | {rate:,.0f} | {share} |")


if __name__ == "__main__":
    main()
