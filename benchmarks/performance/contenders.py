"""The servers that are compared, and how they take turns."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import NamedTuple

from benchmarks.daemon import Daemon, running_filterd, running_sink
from benchmarks.performance.clients import BY_PROTOCOL, RSPAMD, SMTP, Client
from benchmarks.performance.corpora import as_sent
from benchmarks.performance.trial import Trial
from benchmarks.processes import cpu_seconds, total_mib, wait_until

CLIENTS = 8
_WARM_UP_MESSAGES = 100


class Target(NamedTuple):
    pids: list[int]
    port: int


class Pass(NamedTuple):
    cpu_ms: float
    per_second: float
    mib: float


@dataclass(frozen=True)
class Contender:
    """`start` is told how many messages will come. A slow one gets one message in `thinning`."""

    name: str
    client: Client
    start: Callable[[int], AbstractContextManager[Target]]
    clients: int = CLIENTS
    thinning: int = 1


def filterd(
    trial: Trial, name: str, protocol: str, singly: bool = False, reports: int = 0
) -> Contender:
    @contextmanager
    def start(messages: int) -> Iterator[Target]:
        with fresh_filterd(trial, messages, protocol, reports=reports) as daemon:
            yield Target([daemon.pid], daemon.port)

    client = BY_PROTOCOL[protocol]
    return Contender(name, client.singly() if singly else client, start)


def rspamd(trial: Trial, name: str, has_rules: bool = True) -> Contender:
    peer = trial.rspamd if has_rules else trial.rspamd_bayes
    return _warmed_up(trial, Contender(name, RSPAMD, _always(Target(peer.pids, peer.scan_port))))


def spampd(trial: Trial, name: str) -> Contender:
    # Its one child serves one connection at a time.
    start = _always(Target([trial.spampd.pid], trial.spampd.port))
    return _warmed_up(trial, Contender(name, SMTP, start, clients=1, thinning=18))


def floor(trial: Trial) -> Contender:
    sink = trial.servers.enter_context(running_sink(trial.new_folder()))
    return Contender("the floor: smtp-sink alone", SMTP, _always(Target([sink.pid], sink.port)))


@contextmanager
def fresh_filterd(
    trial: Trial, messages: int, protocol: str = "smtp", workers: int = 1, reports: int = 0
) -> Iterator[Daemon]:
    """It has seen only some training mail, so no cache of its own knows what is to come."""
    state = trial.new_state(reports)
    flags = ["--state", state]
    with running_filterd(state.parent, *flags, protocol=protocol, workers=workers) as daemon:
        client, warm_up = BY_PROTOCOL[protocol], as_sent(trial.corpora.train[:_WARM_UP_MESSAGES])
        send_all(client, daemon.port, list(map(client.encode, warm_up)))
        expected = len(warm_up) + messages
        wait_until(lambda: daemon.scored().total() == len(warm_up), "the warm-up to be scored")
        yield daemon
        wait_until(lambda: daemon.scored().total() == expected, "every message to be scored", 10)


def take_turns(
    contenders: Sequence[Contender], mail: Sequence[bytes], passes: int
) -> dict[str, list[Pass]]:
    """In turn, so that a noisy machine weighs on all alike."""
    results: dict[str, list[Pass]] = {contender.name: [] for contender in contenders}
    for number in range(passes):
        for contender in contenders:
            first = number % min(contender.thinning, len(mail))
            results[contender.name].append(one_pass(contender, mail[first :: contender.thinning]))
    return results


def median_pass(passes: Sequence[Pass]) -> Pass:
    return Pass(*map(statistics.median, zip(*passes, strict=True)))


def one_pass(contender: Contender, mail: Sequence[bytes]) -> Pass:
    encoded = list(map(contender.client.encode, mail))
    with contender.start(len(mail)) as (pids, port):
        cpu, started = cpu_seconds(pids), time.perf_counter()
        send_all(contender.client, port, encoded, contender.clients)
        wall, cpu = time.perf_counter() - started, cpu_seconds(pids) - cpu
        return Pass(1000 * cpu / len(mail), len(mail) / wall, total_mib(pids))


def send_all(
    client: Client,
    port: int,
    encoded: Sequence[bytes],
    clients: int = CLIENTS,
    due: Sequence[float] = (),
) -> list[float]:
    """Give each message's latency. One that is `due` after so many seconds is timed from then."""
    waiting, latencies = iter(range(len(encoded))), [0.0] * len(encoded)
    began = time.perf_counter()

    def work(_client: int) -> None:
        with client.connect(port) as send:
            for number in waiting:
                started = began + due[number] if due else time.perf_counter()
                if (early := started - time.perf_counter()) > 0:
                    time.sleep(early)
                send(encoded[number])
                latencies[number] = time.perf_counter() - started

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(work, range(min(clients, len(encoded)))))
    return latencies


def _always(target: Target) -> Callable[[int], AbstractContextManager[Target]]:
    return lambda _messages: nullcontext(target)


def _warmed_up(trial: Trial, peer: Contender) -> Contender:
    one_pass(peer, as_sent(trial.corpora.train[: _WARM_UP_MESSAGES : peer.thinning]))
    return peer
