"""The TLS context of every client: of the next server, of IMAP, and of the label store's owner."""

import ssl
from pathlib import Path

from filterd.errors import FilterdError


def client_context(authorities: Path | None) -> ssl.SSLContext:
    """Verifies the server's certificate and name, by default against the system's authorities."""
    try:
        context = ssl.create_default_context(cafile=authorities)
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise FilterdError(f"cannot use the authorities in {authorities}: {cause}.") from None
    if authorities:
        # An authority from a plain `openssl req -x509` lacks extensions that RFC 5280 asks for.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
