"""One typed settings object, filled from a TOML file, FILTERD_* variables and flags, in turn."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from filterd.errors import FilterdError
from filterd.policy.domains import Domains, RefusalScore, Tag, Threshold
from filterd.policy.names import Senders
from filterd.protocols.addresses import Address, Networks
from filterd.rate import DEFAULT_BUDGET, Rate
from filterd.state import default_state

_PREFIX = "FILTERD_"
# The second is where the tests find public mail.
_OTHER_VARIABLES = ("FILTERD_CONFIG", "FILTERD_CORPORA", "FILTERD_IMAP_PASSWORD")
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}
_SHADOW_ON = re.compile(r"(?im)^[ \t]*shadow[ \t]*[=:][ \t\"']*(?:1|true|yes|on)\b")

Seconds = Annotated[float, Meta(gt=0, le=86400)]
Count = Annotated[int, Meta(ge=1)]
HostName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.:-]{1,253}\Z")]


class Settings(msgspec.Struct, frozen=True):
    """docs/settings.md explains each."""

    listen: Address | None = Address("127.0.0.1", 10025)
    relay: Address = Address("127.0.0.1", 10026)
    milter: Address | None = None
    spamd: Address | None = None
    allow_tell: bool = False
    metrics: Address | None = None
    model: Path | None = None
    state: Path = msgspec.field(default_factory=default_state)
    max_false_positive_rate: Rate = DEFAULT_BUDGET
    trusted_authserv_id: str | None = None
    max_training_messages: Annotated[int, Meta(ge=20)] = 50_000
    imap_password_file: Path | None = None
    imap_ca_file: Path | None = None
    learn_listen: Address | None = None
    learn_group: str | None = None
    learn_cert: Path | None = None
    learn_key: Path | None = None
    learn_token_file: Path | None = None
    learn_server: Address | None = None
    learn_ca: Path | None = None
    learn_spool: Path | None = None
    retention_days: Annotated[float, Meta(ge=0, le=36500)] = 180
    workers: Annotated[int, Meta(ge=1, le=256)] = 2
    position: Literal["after-queue", "before-queue", "front"] = "after-queue"
    protocol: Literal["smtp", "lmtp"] = "smtp"
    trusted_clients: Networks = Networks(["127.0.0.0/8", "::1"])
    proxy_protocol_from: Networks | None = None
    pass_client: Literal["xclient", "proxy"] | None = None
    hostname: HostName | None = None
    tls_cert: Path | None = None
    tls_key: Path | None = None
    relay_tls: bool = False
    relay_tls_ca: Path | None = None
    relay_tls_name: HostName | None = None
    user: str | None = None
    log_format: Literal["text", "json"] = "text"
    refuse_above: RefusalScore | None = None
    tag_subject: Tag | None = None
    shadow: bool = False
    threshold: Threshold = 5.0
    allow: Senders = Senders()
    block: Senders = Senders()
    domains: Domains | None = None
    max_message_bytes: Count = 100 * 1024 * 1024
    max_header_bytes: Count = 12 * 1024 * 1024
    max_memory_bytes: Count = 256 * 1024 * 1024
    # Exim would read what follows 16 KiB as another command.
    max_command_bytes: Annotated[int, Meta(ge=512, le=16000)] = 8192
    max_recipients: Count = 10_000
    max_errors: Count = 100
    max_hops: Count = 50
    max_connections: Count = 2000
    max_connections_per_client: Count | None = None
    # Before the queue, Postfix waits 100 s for each of our replies, and keeps us waiting for 300.
    relay_timeout: Seconds = 90.0
    idle_timeout: Seconds = 360.0
    session_timeout: Seconds = 3600.0
    scan_timeout: Seconds = 0.8
    worker_timeout: Annotated[float, Meta(ge=1, le=86400)] = 10.0
    relay_reuse_timeout: Annotated[float, Meta(ge=0, le=60)] = 2.0


_PATHS = [
    name for name, kind in Settings.__annotations__.items() if Path in (kind, *get_args(kind))
]


def load_settings(flags: Mapping[str, Any]) -> Settings:
    """`flags` may hold `config`, and anything else that a command was given."""
    types = {field.name: field.type for field in msgspec.structs.fields(Settings)}
    config = _config(flags)
    given = [*(_from_file(config) if config else []), *_from_environment()]
    given += [
        (f"--{name.replace('_', '-')}", name, flags[name])
        for name in types
        if flags.get(name) is not None
    ]
    values = {}
    for source, name, value in given:
        if name not in types:
            raise FilterdError(f"{source} is not a setting. These are: {', '.join(types)}.")
        try:
            meant = _meant(name, types[name], value)
            values[name] = msgspec.convert(meant, types[name], strict=False, dec_hook=_parse)
        except msgspec.ValidationError as error:
            kinds = [one for kind in get_args(types[name]) for one in get_args(kind) or [kind]]
            choices = [kind for kind in kinds if isinstance(kind, str)]
            cause = f"expected {' or '.join(choices)}" if choices else str(error).replace("`", "")
            shown = "used" if isinstance(value, dict) else repr(value)
            raise FilterdError(f"{source} cannot be {shown}: {cause}.") from None
    if values.keys() & {"milter", "spamd"} and not values.keys() & {"listen", "relay"}:
        values["listen"] = None  # Nobody asked for the proxy.
    return Settings(**values)


def asks_for_shadow(flags: Mapping[str, Any]) -> bool:
    """As far as can be told from settings that do not load."""
    text = f"shadow={os.environ.get('FILTERD_SHADOW', '')}\n"
    if config := _config(flags):
        with suppress(OSError):
            text += config.read_text(encoding="utf-8-sig", errors="replace")
    return bool(flags.get("shadow") or _SHADOW_ON.search(text))


def _config(flags: Mapping[str, Any]) -> Path | None:
    named = flags.get("config") or os.environ.get("FILTERD_CONFIG")
    return Path(named) if named else None


def _meant(name: str, kind: object, value: object) -> object:
    if value is False and name in ("refuse_above", "tag_subject"):
        return None  # As in a domain's table.
    return _SWITCHES.get(value.lower(), value) if kind is bool and isinstance(value, str) else value


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise FilterdError(f"{path} is not TOML in UTF-8: {error}.") from None


def _from_file(path: Path) -> Iterator[tuple[str, str, object]]:
    for key, value in read_toml(path).items():
        name = key.lower().replace("-", "_")
        if name in _PATHS and isinstance(value, str) and value:
            try:
                value = str(path.parent / Path(value).expanduser())
            except RuntimeError:
                raise FilterdError(f"{key} in {path} cannot be {value!r}: no such user.") from None
        yield f"{key} in {path}", name, value


def _from_environment() -> Iterator[tuple[str, str, object]]:
    for variable, value in os.environ.items():
        if variable.startswith(_PREFIX) and variable not in _OTHER_VARIABLES and value:
            yield variable, variable.removeprefix(_PREFIX).lower(), value


def _parse(kind: type, value: object) -> object:
    if kind is Senders:
        return Senders.parse(value)
    if kind is Domains:
        return Domains(value)
    if kind is Rate:
        return Rate.parse(str(value))
    if kind is Networks and isinstance(value, list):
        return Networks(map(str, value))
    if not isinstance(value, str) or not value:
        raise ValueError("expected text")
    if kind is Networks:
        return Networks(value.replace(",", " ").split())
    return Address.parse(value) if kind is Address else Path(value)
