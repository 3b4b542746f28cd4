"""Flags that several commands share. Settings are checked in server/settings.py."""

import argparse
from pathlib import Path

from filterd import __version__
from filterd.server.settings import Settings

_FLAGS = {
    "listen": ("HOST:PORT", "where mail comes in; unix:PATH for a Unix socket"),
    "relay": ("HOST:PORT", "the next server"),
    "milter": ("HOST:PORT", "be a milter here"),
    "spamd": ("HOST:PORT", "answer spamc and Exim here, as SpamAssassin's spamd does"),
    "allow_tell": ("", "take labels from spamc -L"),
    "metrics": ("HOST:PORT", "serve /metrics here (default: nowhere)"),
    "model": ("FILE", "the model (default: the state's active one, else the starter)"),
    "state": ("DIR", "models, labels and signing keys"),
    "max_false_positive_rate": ("RATE", "how much good mail may be flagged: 0.001 or 0.1%%"),
    "trusted_authserv_id": ("NAME", "the verifier whose Authentication-Results are believed"),
    "max_training_messages": ("N", "of more mail, learn from a sample of this size"),
    "imap_password_file": ("FILE", "holds the IMAP password (or set FILTERD_IMAP_PASSWORD)"),
    "imap_ca_file": ("FILE", "the authorities for IMAP's TLS (default: the system's)"),
    "learn_listen": ("ADDRESS", "take reports on a Unix socket's path, or at HOST:PORT over TLS"),
    "learn_group": ("NAME", "who may use that socket (default: the daemon's user alone)"),
    "learn_cert": ("FILE", "the certificate chain for reports over TLS"),
    "learn_key": ("FILE", "its private key"),
    "learn_token_file": ("FILE", "holds the token that reports over TLS must bear"),
    "learn_server": ("ADDRESS", "the --learn-listen of the daemon that owns the label store"),
    "learn_ca": ("FILE", "the authorities for its certificate (default: the system's)"),
    "learn_spool": ("DIR", "where reports wait while that daemon is down"),
    "retention_days": ("N", "how long labelled messages are kept; 0 is for ever"),
    "workers": ("N", "worker processes"),
    "position": ("WHERE", "after-queue, before-queue or front"),
    "protocol": ("NAME", "smtp or lmtp, both in and out"),
    "trusted_clients": ("NETWORKS", "who may connect, with commas between"),
    "proxy_protocol_from": ("NETWORKS", "the balancers that send a PROXY header"),
    "pass_client": ("HOW", "tell the next server the client's address: xclient or proxy"),
    "hostname": ("NAME", "the name in our greeting"),
    "tls_cert": ("FILE", "offer STARTTLS with this certificate chain"),
    "tls_key": ("FILE", "its private key"),
    "relay_tls": ("", "require verified STARTTLS of the next server"),
    "relay_tls_ca": ("FILE", "the authorities for that (default: the system's)"),
    "relay_tls_name": ("NAME", "the name on its certificate (default: the host in --relay)"),
    "user": ("NAME", "drop root and become this user once the ports are bound"),
    "log_format": ("FORMAT", "text or json"),
    "refuse_above": ("SCORE", "refuse spam that scores this much or more"),
    "tag_subject": ("TEXT", "put this before the subject of spam; it breaks DKIM"),
    "shadow": ("", "write X-Filterd-* fields, and leave another filter's X-Spam-* alone"),
    "threshold": ("SCORE", "the model's score from which mail is spam"),
    "allow": ("SENDERS", "addresses and domains that are never spam, if DKIM or DMARC passed"),
    "block": ("SENDERS", "addresses and domains that are always spam"),
    "domains": ("TABLE", "policies by recipient domain, in TOML"),
    "max_header_bytes": ("N", "the most that may stand above a message's first empty line"),
    "max_memory_bytes": ("N", "the most mail that is held at once"),
    "max_command_bytes": ("N", "the longest command"),
    "max_recipients": ("N", "recipients of one message"),
    "max_errors": ("N", "wrong or useless commands between two messages"),
    "max_hops": ("N", "Received fields in a message that is not in a loop"),
    "max_connections": ("N", "connections in all"),
    "max_connections_per_client": ("N", "from one address (default: 50, unless it is trusted)"),
    "max_message_bytes": ("N", "the largest message that is taken"),
    "relay_timeout": ("SECONDS", "how long the next server may take to answer"),
    "idle_timeout": ("SECONDS", "how long a connection may be silent"),
    "session_timeout": ("SECONDS", "how long a connection may last"),
    "scan_timeout": ("SECONDS", "CPU time to score a message, before only its start is tried"),
    "worker_timeout": ("SECONDS", "how long a worker may be stuck before it is replaced"),
    "relay_reuse_timeout": ("SECONDS", "how long a spare connection to the next server is kept"),
}


def add_settings(parser: argparse.ArgumentParser, *names: str) -> None:
    defaults = Settings()
    for name in names:
        metavar, meaning = _FLAGS[name]
        flag, default = f"--{name.replace('_', '-')}", getattr(defaults, name)
        if isinstance(default, bool):
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)
            continue
        if default is not None:
            meaning += f" (default: {default})".replace("%", "%%")
        parser.add_argument(flag, metavar=metavar, help=meaning)
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings")


def add_labelled_paths(parser: argparse.ArgumentParser) -> None:
    for label, meaning in (("ham", "good mail"), ("spam", "spam")):
        add_path_list(parser, f"--{label}", f"{meaning}: a message, folder, Maildir or mbox")


def add_path_list(parser: argparse.ArgumentParser, flag: str, meaning: str) -> None:
    parser.add_argument(
        flag, type=Path, action="extend", nargs="+", default=[], metavar="PATH", help=meaning
    )


def add_version(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
