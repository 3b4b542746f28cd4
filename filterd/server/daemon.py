"""Put the daemon together. All that can be wrong with the set-up fails here, before any fork."""

import gc
import logging
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from ipaddress import ip_address

from filterd.errors import FilterdError
from filterd.protocols.addresses import Address
from filterd.protocols.smtp.conversation import ProxyOptions
from filterd.server.counters import Counters
from filterd.server.logs import start_logging
from filterd.server.metrics import DaemonCollector, serve_metrics
from filterd.server.reload import ModelWatch
from filterd.server.settings import Settings
from filterd.server.supervisor import Supervisor
from filterd.server.worker import Worker
from filterd.state import State

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    start_logging()
    state = State(settings.state)
    state.prepare()
    keyring, watch = state.signing_keyring(), ModelWatch(settings.model, state)
    options, counters, supervisor = _options(settings), Counters(settings.workers), Supervisor()

    def carry_on() -> bool:
        watch.refresh()
        return supervisor.is_wanted()

    with ExitStack() as stack:
        stack.callback(supervisor.stop)
        listener = stack.enter_context(_listen(settings.listen, "--listen"))
        _refuse_loop(listener, settings.relay)
        jobs: dict[str, Callable[[], None]] = {
            f"worker {number + 1}": partial(
                Worker(options, watch, keyring, counters.row(number)).run, listener, carry_on
            )
            for number in range(settings.workers)
        }
        if settings.metrics:
            scrapes = stack.enter_context(_listen(settings.metrics, "--metrics"))
            collector = DaemonCollector(counters, watch, state.labels)
            jobs["metrics"] = partial(serve_metrics, scrapes, collector, carry_on)
            log.info("metrics on http://%s/metrics", _address(scrapes))
        watch.announce()
        log.info(
            "listening on %s, relaying to %s, position=%s workers=%d state=%s",
            *(_address(listener), settings.relay, settings.position, settings.workers, state.root),
        )
        gc.freeze()  # Collections would otherwise copy the pages that workers share.
        supervisor.run(jobs, partial(watch.refresh, quietly=False))
        log.info("stopping once the messages on their way are through")


def _options(settings: Settings) -> ProxyOptions:
    return ProxyOptions(
        relay=settings.relay,
        trusted_clients=settings.trusted_clients,
        after_queue=settings.position == "after-queue",
        max_message_bytes=settings.max_message_bytes,
        relay_timeout=settings.relay_timeout,
        idle_timeout=settings.idle_timeout,
    )


def _listen(address: Address, flag: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            (address.host, address.port), family=family, backlog=socket.SOMAXCONN
        )
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise FilterdError(f"cannot listen on {address}: {cause}. Pass another {flag}.") from None


def _address(listener: socket.socket) -> Address:
    return Address(*listener.getsockname()[:2])


def _refuse_loop(listener: socket.socket, relay: Address) -> None:
    own = _address(listener)
    if relay.port != own.port:
        return
    with suppress(socket.gaierror):
        host = ip_address(own.host)
        targets = [ip_address(found[4][0]) for found in socket.getaddrinfo(relay.host, None)]
        if any(
            target == host or (host.is_unspecified and target.is_loopback) for target in targets
        ):
            raise FilterdError(
                f"--relay {relay} is filterd itself. Pass the next server's address."
            )
