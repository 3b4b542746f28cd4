"""From offers to examples: whole messages, or their gists from the cache, a cluster or here."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from filterd.batches import batches
from filterd.mailboxes.stored import Skipped, Stored
from filterd.model.recipe import Recipe
from filterd_training.corpus import Example
from filterd_training.gist import Gist, Unparsed, gists_of, parse
from filterd_training.sources.cache import Cache, content_key, file_key
from filterd_training.sources.offers import Offer, Shelf

Drawn = Iterable[tuple[Shelf, Offer]]
# For this process, and for each task on a cluster. A small message counts as the last.
_BATCH_BYTES, _TASK_BYTES, _LEAST_BYTES = 2**19, 2**22, 2**13
_MOST_WAITING_BYTES = 2**28


class _Keyed(NamedTuple):
    shelf: Shelf
    offer: Offer
    origin: str
    key: bytes
    mail: Gist | Unparsed


def read_whole(drawn: Drawn, observe: Callable[[Stored], None]) -> Iterator[Example | Skipped]:
    for shelf, offer in drawn:
        if isinstance(found := offer.read(), Skipped):
            yield found
            continue
        observe(found)
        gist, message = parse(offer.unparsed(found))
        yield offer.example(shelf.name, found.origin, gist, message)


def read_gists(
    drawn: Drawn, recipe: Recipe, cache: Cache, tasks: int = 0
) -> Iterator[Example | Skipped]:
    """`tasks` is how many the cluster runs at once, if there is one."""
    cache.require(recipe)
    gists: dict[bytes, Gist] = {}
    size = min(tasks * _TASK_BYTES, _MOST_WAITING_BYTES) or _BATCH_BYTES
    items = (_keyed(*each, cache) for each in drawn)
    for batch in batches(items, _bytes_to_parse, size, most_messages=None):
        keyed = [one for one in batch if isinstance(one, _Keyed)]
        gists.update({one.key: one.mail for one in keyed if isinstance(one.mail, Gist)})
        new = {one.key: one.mail for one in keyed if isinstance(one.mail, Unparsed)}
        mail = list(new.values())
        parsed = _from_cluster(mail, recipe, tasks) if tasks else gists_of(mail, recipe)
        gists.update(zip(new, parsed, strict=True))
        for one in batch:
            if isinstance(one, Skipped):
                yield one
            else:
                yield one.offer.example(one.shelf.name, one.origin, gists[one.key], recipe)
    cache.save(gists)


def _keyed(shelf: Shelf, offer: Offer, cache: Cache) -> _Keyed | Skipped:
    """A file that the cache knows is not opened."""
    key = offer.file and (offer.file_key or file_key(offer.file))
    if offer.file and key and (gist := cache.gists.get(key)):
        return _Keyed(shelf, offer, offer.file.origin, key, gist)
    if isinstance(found := offer.read(), Skipped):
        return found
    unparsed = offer.unparsed(found)
    # A file that was too new to be known by its times was kept by its content.
    content = content_key(unparsed)
    return _Keyed(shelf, offer, found.origin, key or content, cache.gists.get(content, unparsed))


def _bytes_to_parse(item: _Keyed | Skipped) -> int:
    if isinstance(item, _Keyed) and isinstance(item.mail, Unparsed):
        return max(len(item.mail.stored.raw), _LEAST_BYTES)
    return 0


def _from_cluster(mail: list[Unparsed], recipe: Recipe, tasks: int) -> list[Gist]:
    """The mail itself is sent, so the workers need no access to where it is stored."""
    from joblib import Parallel, delayed

    size = len(mail) // tasks + 1
    shares = [mail[start : start + size] for start in range(0, len(mail), size)]
    done = Parallel(tasks, batch_size=1)(delayed(_packed_gists)(each, recipe) for each in shares)
    return [gist for packed in done for gist in msgspec.msgpack.decode(packed, type=list[Gist])]


def _packed_gists(mail: list[Unparsed], recipe: Recipe) -> bytes:
    return msgspec.msgpack.encode(gists_of(mail, recipe))
