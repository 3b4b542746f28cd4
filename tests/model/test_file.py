import hashlib
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from filterd import FilterdError, load_model
from filterd.model.file import encode_model
from filterd_models import STARTER_PATH

STARTER = STARTER_PATH.read_bytes()


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("file") / "some.model"


def resealed(old, new):
    content = STARTER.split(b"\n", 2)[2].replace(old, new)
    return b"filterd-model 1\n%s\n%s" % (hashlib.sha256(content).hexdigest().encode(), content)


def test_a_model_is_written_as_it_was_read(sample_model):
    model = load_model(sample_model)
    assert encode_model(model.description, model.table) == (model.id, sample_model.read_bytes())


@given(st.integers(0, len(STARTER) - 1), st.booleans())
def test_any_damage_is_refused(path, place, is_cut):
    rest = b"" if is_cut else bytes([STARTER[place] ^ 0x40]) + STARTER[place + 1 :]
    path.write_bytes(STARTER[:place] + rest)
    with pytest.raises(FilterdError, match=r"some\.model"):
        load_model(path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps({"weights": []}), "not a filterd model"),
        (STARTER.replace(b"model 2", b"model 3"), "format 3. Upgrade"),
        (resealed(b"dmarc_failed", b"from_the_future"), "unknown signal"),
        (resealed(b'"dmarc_failed",', b""), "do not fit"),
        (resealed(b'"bias":0.0', b'"bias":"x"'), "bias"),
        (resealed(b'"bias":0.0', b'"bias":1e30'), "bias"),
        (resealed(b"\0\0\x80\x3f", b"\0\0\x80\x7e"), "not valid numbers"),
        (resealed(b'"certain":', b'"certain":-'), "certain must lie above"),
        (resealed(b"\0\0\x80\x3f", b"\0\0\xc0\x7f"), "not valid numbers"),
    ],
    ids=range(9),
)
def test_the_cause_is_named(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(FilterdError, match=cause):
        load_model(path)
