"""/metrics and the health checks, in a process of their own, so a scrape never delays mail."""

import logging
import socket
import sys
from collections.abc import Callable, Iterator
from http.server import ThreadingHTTPServer
from itertools import accumulate, product

from prometheus_client import CollectorRegistry, Metric, MetricsHandler
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from filterd.server.counters import BUCKETS, OUTCOMES, PROTOCOLS, VERDICTS, Counters
from filterd.server.health import PATHS, Health
from filterd.server.keeper import Keeper
from filterd.server.label_metrics import label_metrics
from filterd.server.reload import ModelWatch
from filterd.server.supervisor import TICK_SECONDS

log = logging.getLogger(__name__)


class DaemonCollector(Collector):
    def __init__(self, counters: Counters, watch: ModelWatch, keeper: Keeper) -> None:
        self._counters, self._watch, self._keeper = counters, watch, keeper

    def collect(self) -> Iterator[Metric]:
        yield from self._traffic()
        yield self._histogram("scoring", "_seconds", "Time to read and score a message.")
        yield self._histogram(
            "relay", "_seconds", "Time from sending DATA to the next server's final reply."
        )
        yield self._histogram("score", "", "Scores of delivered mail.")
        model = self._watch.model
        info = GaugeMetricFamily(
            "filterd_model_info", "The model in use.", labels=["model", "learner"]
        )
        info.add_metric([model.id, model.learner], 1)
        yield info
        yield GaugeMetricFamily(
            "filterd_model_timestamp_seconds",
            "When the model's file was written, or 0 for the starter.",
            self._watch.written_at,
        )
        yield from label_metrics(self._keeper, self._watch)

    def _traffic(self) -> Iterator[Metric]:
        total = self._counters.total
        messages = CounterMetricFamily(
            "filterd_messages",
            "Messages that the next server accepted, or that filterd rejected.",
            labels=["verdict", "protocol"],
        )
        for labels in product(VERDICTS, PROTOCOLS):
            messages.add_metric(labels, total("messages", *labels))
        yield messages
        deliveries = CounterMetricFamily(
            "filterd_deliveries", "Messages received, by what became of them.", labels=["outcome"]
        )
        for outcome in OUTCOMES:
            deliveries.add_metric([outcome], total("deliveries", outcome))
        yield deliveries
        yield CounterMetricFamily(
            "filterd_relay_faults",
            "Times that the next server was down, silent or hung up.",
            total("relay_faults"),
        )

    def _histogram(self, name: str, unit: str, meaning: str) -> Metric:
        bounds, total = BUCKETS[name], self._counters.total
        counts = accumulate(total(name, bound) for bound in bounds)
        buckets = list(zip(map(floatToGoString, bounds), counts, strict=True))
        return HistogramMetricFamily(f"filterd_{name}{unit}", meaning, buckets, total(name, "sum"))


def serve_metrics(
    listener: socket.socket,
    collector: DaemonCollector,
    health: Health,
    carry_on: Callable[[], bool],
) -> None:
    class Handler(MetricsHandler):
        registry = CollectorRegistry()
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802
            if (path := self.path.partition("?")[0]) not in PATHS:
                return super().do_GET()
            fault = health.fault(path)
            self.send_response(503 if fault else 200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(f"{fault or 'ok'}\n".encode())
            return None

    class Server(ThreadingHTTPServer):
        timeout = TICK_SECONDS

        def handle_error(self, request: object, client_address: object) -> None:
            log.warning("a scrape failed: %r", sys.exception())

    Handler.registry.register(collector)
    server = Server(("", 0), Handler, bind_and_activate=False)
    server.socket.close()
    server.socket = listener
    while carry_on():
        server.handle_request()
