"""Fuzz the model loader. A file is refused with a FilterdError, or else it scores mail."""

import hashlib
import math
import os
import tempfile
from pathlib import Path

import atheris
import msgspec
import numpy as np

with atheris.instrument_imports(include=["filterd.model"]):
    from filterd.errors import FilterdError
    from filterd.model.file import FORMAT_VERSION, encode_model, load_model
    from filterd.model.recipe import DEFAULT_RECIPE, Recipe
    from filterd.model.verdict import verdict_fields
    from filterd.model.words import Words

MAIL = b"From: a@example.net\nSubject: Prize\n\n" + b"You have won, see http://example.net/\n" * 40
FILE, NAME = tempfile.mkstemp()
Path(NAME).unlink()


def fuzz_one(data):
    # No mutation would get past the checksum, so most inputs are given a right one.
    if not data.startswith(b"f"):
        checksum = hashlib.sha256(data).hexdigest().encode()
        data = b"filterd-model %d\n%s\n%s" % (FORMAT_VERSION, checksum, data)
    os.ftruncate(FILE, os.pwrite(FILE, data, 0))
    try:
        model = load_model(f"/proc/self/fd/{FILE}")
    except FilterdError:
        return
    verdict = model.score(MAIL)
    assert math.isfinite(verdict.score)
    assert 0 <= verdict.probability <= 1
    verdict_fields(verdict, model.id)


def seeds():
    change, starter = msgspec.structs.replace, load_model().description
    blocks = tuple(change(block, bits=2) for block in DEFAULT_RECIPE.blocks)
    recipe = change(DEFAULT_RECIPE, blocks=blocks, signals=starter.recipe.signals[:2])
    small = change(starter, recipe=recipe, floors=(1.0,) * len(blocks), opening_discounts=(0.5,))
    vocabularies = Words(vocabulary=("won", "prize"), pairs=True), Words(hash_bits=2)
    classic = [
        change(starter, recipe=Recipe(words=words), floors=(), opening_discounts=())
        for words in vocabularies
    ]
    files = [
        encode_model(description, np.full(description.recipe.rows, 0.5 + 1j, np.complex64))[1]
        for description in (starter, small, *classic)
    ]
    return files + [file.split(b"\n", 2)[2] for file in files]
