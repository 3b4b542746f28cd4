"""Where the label store's owner is, for a command or a daemon that is not it."""

from filterd.feedback.client import LearnServer, read_token
from filterd.server.settings import Settings


def store_owner(settings: Settings) -> LearnServer | None:
    if not (address := settings.learn_server):
        return None
    if address.path:
        return LearnServer(address.path)
    from filterd.trust import client_context  # Dovecot waits for every import.

    token = read_token(settings.learn_token_file)
    return LearnServer((address.host, address.port), token, client_context(settings.learn_ca))
