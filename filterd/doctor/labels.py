"""The ways by which reports reach the label store."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from filterd.doctor.finding import Finding
from filterd.doctor.ports import connect
from filterd.protocols.addresses import Address
from filterd.server.reports import ReportListener
from filterd.server.settings import Settings


def check_labels(settings: Settings) -> Iterator[Finding]:
    if settings.learn_listen:
        # The daemon's own checks, on an address that it does not use.
        with TemporaryDirectory() as folder:
            is_unix = settings.learn_listen.path
            spare = Address(path=f"{folder}/learn") if is_unix else Address("127.0.0.1")
            ReportListener(spare, settings).socket.close()
    if owner := settings.learn_server:
        try:
            connect(owner).close()
        except OSError as error:
            cause = f"{owner} cannot be reached: {error.strerror or error}."
            yield Finding("FAULT", "learn_server", f"{cause} Start it, or mend --learn-server.")
        else:
            yield Finding("ok", "learn_server", f"{owner} takes connections")
