"""The model file: three lines of text, then arrays. Loading one runs no code.

filterd-model 2
<SHA-256 of all that follows, in hex>
<the Description, as JSON>
<one bit for each row of the table, set if it is stored><the stored rows>
"""

import hashlib
import os
from pathlib import Path

import msgspec
import numpy as np

from filterd.errors import FilterdError
from filterd.model.scoring import Description, Model, Table
from filterd.model.signals import SIGNAL_NAMES
from filterd.model.verdict import LARGEST
from filterd_models import STARTER_PATH

# Format 1 is format 2 without floors and openings.
FORMAT_VERSION = 2
_MAGIC = b"filterd-model "
_ROW = np.dtype("<c8")
_ID_LENGTH = 12


def encode_model(description: Description, table: Table) -> tuple[str, bytes]:
    """Return the model's id and its file. The same model always gives the same of both."""
    stored = table != 0
    arrays = np.packbits(stored).tobytes() + table[stored].astype(_ROW).tobytes()
    content = msgspec.json.encode(description) + b"\n" + arrays
    checksum = hashlib.sha256(content).hexdigest()
    return checksum[:_ID_LENGTH], _MAGIC + f"{FORMAT_VERSION}\n{checksum}\n".encode() + content


def load_model(path: str | os.PathLike[str] = STARTER_PATH) -> Model:
    """Load a model file, by default the starter. Raise FilterdError if it cannot be used."""
    try:
        with Path(path).open("rb") as file:
            _check_version(file.readline(64))
            checksum = file.readline(65).strip().decode("latin-1")
            text, arrays = file.readline(), file.read()
        found = hashlib.sha256(text)
        found.update(arrays)
        if found.hexdigest() != checksum:
            raise ValueError("it is damaged or cut short. Restore it, or train it again")
        description = _decode_description(text)
        if description.recipe.words:
            description.recipe.words.prepare()
        return Model(checksum[:_ID_LENGTH], description, _decode_table(arrays, description))
    except OSError as error:
        raise FilterdError(f"cannot read the model {path}: {error.strerror}.") from None
    except FilterdError as error:
        raise FilterdError(f"cannot use the model {path}: {error}") from None
    except ValueError as error:
        raise FilterdError(f"cannot use the model {path}: {error}.") from None


def _check_version(line: bytes) -> None:
    version = line.removeprefix(_MAGIC).strip()
    if not line.startswith(_MAGIC) or not version.isdigit():
        raise ValueError("it is not a filterd model. Make one with filterd-train fit")
    if not 1 <= int(version) <= FORMAT_VERSION:
        raise ValueError(f"it has format {int(version)}. Upgrade filterd, or train it again")


def _decode_description(text: bytes) -> Description:
    try:
        description = msgspec.json.decode(text, type=Description)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(f"{error}. Upgrade filterd, or train it again") from None
    if unknown := sorted(set(description.recipe.signals) - set(SIGNAL_NAMES)):
        raise ValueError(f"it uses the unknown signal {unknown[0]!r}. Upgrade filterd")
    return description


def _decode_table(arrays: bytes, description: Description) -> Table:
    table = np.zeros(description.recipe.rows, np.complex64)
    bitmap_bytes = (len(table) + 7) // 8
    stored = np.unpackbits(np.frombuffer(arrays[:bitmap_bytes], np.uint8), count=len(table))
    if not len(table) or len(arrays) != bitmap_bytes + np.count_nonzero(stored) * _ROW.itemsize:
        raise ValueError("its weights do not fit its recipe. Train it again")
    rows = np.frombuffer(arrays, _ROW, offset=bitmap_bytes)
    if not (np.abs(rows.view("<f4")) <= LARGEST).all() or (rows.imag < 0).any():
        raise ValueError("its weights are not valid numbers. Train it again")
    table[stored.view(bool)] = rows
    return table
