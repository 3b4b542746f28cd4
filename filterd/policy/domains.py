"""The setting `domains`: a table for each recipient domain whose policy differs."""

import tomllib
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from filterd.policy.names import Senders, parse_name

Threshold = Annotated[float, Meta(gt=0, lt=1000)]
RefusalScore = Annotated[float, Meta(ge=5)]
Tag = Annotated[str, Meta(min_length=1, max_length=40)]


class Domain(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """None keeps the general setting, and False turns it off."""

    threshold: Threshold | None = None
    refuse_above: RefusalScore | bool | None = None
    tag_subject: Tag | bool | None = None
    allow: Senders = Senders()
    block: Senders = Senders()

    def __post_init__(self) -> None:
        if self.refuse_above is True or self.tag_subject is True:
            raise ValueError("refuse_above takes a score and tag_subject a text, or else false")


class Domains:
    def __init__(self, tables: object) -> None:
        """`tables` is what TOML gives, or an inline table's text."""
        if isinstance(tables, str):
            tables = tomllib.loads(f"domains = {tables}")["domains"]
        self.by_name: dict[str, Domain] = {}
        for written, table in _flattened(tables, ""):
            if "@" in (name := parse_name(written)) or name in self.by_name:
                raise ValueError(f"{written} is not a domain, or has two tables")
            try:
                self.by_name[name] = msgspec.convert(
                    table, Domain, strict=False, dec_hook=lambda _, value: Senders.parse(value)
                )
            except msgspec.ValidationError as error:
                raise ValueError(f"for {written}: {error}".replace("$.", "")) from None


def _flattened(table: object, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Without quotes, TOML reads [domains.example.org] as `org` inside `example`."""
    inner = table if isinstance(table, dict) else {"": table}
    own = {k.lower().replace("-", "_"): v for k, v in inner.items() if not isinstance(v, dict)}
    if own and not name:
        raise ValueError('expected a table for each domain, such as [domains."example.org"]')
    if name and (own or not inner):
        yield name, own
    for label, value in inner.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}.{label}" if name else label)
