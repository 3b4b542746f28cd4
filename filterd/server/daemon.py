"""Put the daemon together. All that can be wrong with the set-up fails here, before any fork."""

import gc
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from filterd.message.decoding import load_charsets
from filterd.protocols.occupancy import Occupancy
from filterd.server.counters import Counters
from filterd.server.health import Health
from filterd.server.keeper import Keeper
from filterd.server.metrics import DaemonCollector, serve_metrics
from filterd.server.privileges import allow_connections, drop_root
from filterd.server.reload import ModelWatch
from filterd.server.settings import Settings
from filterd.server.setup import LiveSetup
from filterd.server.sockets import bound_address, listen, refuse_loop
from filterd.server.supervisor import Supervisor
from filterd.server.watchdog import Watchdog
from filterd.server.worker import Worker
from filterd.state import State

log = logging.getLogger(__name__)

# More than a batch of messages makes, so that the collector seldom searches what is about to go.
_OBJECTS_BETWEEN_COLLECTIONS = 10_000


def serve(load_settings: Callable[[], Settings]) -> None:
    setup = LiveSetup(load_settings)
    settings, supervisor = setup.current.settings, Supervisor()
    with ExitStack() as stack:
        stack.callback(supervisor.stop)
        sockets = {
            name: stack.enter_context(listen(row.address, f"--{name.replace('_', '-')}"))
            for name, row in setup.current.listeners.items()
        }
        scrapes = settings.metrics and stack.enter_context(listen(settings.metrics, "--metrics"))
        if "listen" in sockets:
            refuse_loop(bound_address(sockets["listen"]), settings.relay)
        keeper = Keeper(settings)
        allow_connections(settings.max_connections)
        drop_root(settings)

        state = State(settings.state)
        state.prepare()
        keeper.prepare()
        keyring, watch = state.signing_keyring(), ModelWatch(settings.model, state)
        load_charsets()
        counters, watchdog = Counters(settings.workers), Watchdog(settings.workers)
        occupancy = Occupancy(settings.workers)

        def carry_on() -> bool:
            watch.refresh()
            if supervisor.take_reload_signal():
                setup.reload()
            return supervisor.is_wanted()

        def oversee() -> None:
            watch.refresh(quietly=False)
            if supervisor.take_reload_signal() and setup.reload(quietly=False):
                for name in jobs:
                    supervisor.send_signal(name, signal.SIGHUP)
            for number in watchdog.take_stuck(setup.current.settings.worker_timeout):
                log.error("worker %d is stuck", number + 1)
                supervisor.send_signal(f"worker {number + 1}", signal.SIGKILL)

        jobs: dict[str, Callable[[], None]] = {}
        for number in range(settings.workers):
            counts = counters.row(number)
            worker = Worker(number, setup, watch, keyring, counts, occupancy, watchdog)
            jobs[f"worker {number + 1}"] = partial(worker.run, sockets, carry_on)
        jobs["labels"] = partial(keeper.run, counters, watch, carry_on)
        if scrapes:
            collector = DaemonCollector(counters, watch, keeper)
            jobs["metrics"] = partial(
                serve_metrics, scrapes, collector, Health(setup, watchdog), carry_on
            )
            log.info("metrics on http://%s/metrics", bound_address(scrapes))
        watch.announce()
        for name, listener in reversed(sockets.items()):
            where = bound_address(listener)
            if name == "listen":
                log.info(
                    "listening on %s, relaying to %s, %s", where, settings.relay, _say(settings)
                )
            else:
                log.info("%s on %s", name, where)
        gc.freeze()  # Collections would otherwise copy the pages that workers share.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        supervisor.run(jobs, oversee)
        log.info("stopping once the messages on their way are through")
    keeper.count_the_last(counters, watch.model.id)


def _say(settings: Settings) -> str:
    return f"position={settings.position} workers={settings.workers} state={settings.state}"
