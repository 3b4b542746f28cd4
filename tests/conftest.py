import fcntl
import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.needs import missing
from tests.support.next_server import next_server
from tests.support.programs import SAMPLE_MAIL, run, running_daemon

settings.register_profile("quick", derandomize=True, database=None, deadline=None)
settings.register_profile("soak", settings.get_profile("quick"), max_examples=20_000)
settings.load_profile("soak" if os.environ.get("SOAK") else "quick")


@pytest.fixture(autouse=True, scope="session")
def _no_real_installation(tmp_path_factory):
    """Commands under test must not read or write this machine's own settings and state."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("FILTERD_") and name != "FILTERD_CORPORA":
                patch.delenv(name)
        patch.setenv("FILTERD_STATE", str(tmp_path_factory.mktemp("default-state")))
        yield


@pytest.fixture(scope="session")
def corpora(tmp_path_factory):
    """corpora("a", "b") is a folder that holds a/ and b/ from FILTERD_CORPORA, unpacked."""
    unpacked = tmp_path_factory.mktemp("corpora")

    def unpack(*names):
        source = os.environ.get("FILTERD_CORPORA")
        for name in names:
            if (unpacked / name).exists():
                continue
            if source and Path(source, name).is_dir():
                (unpacked / name).symlink_to(Path(source, name).resolve())
            elif source and Path(source, f"{name}.tar.xz").is_file():
                with tarfile.open(Path(source, f"{name}.tar.xz")) as archive:
                    archive.extraction_filter = getattr(tarfile, "data_filter", None)
                    archive.extractall(unpacked)
            else:
                missing(f"the {name} corpus in FILTERD_CORPORA")
        return unpacked

    yield unpack
    shutil.rmtree(unpacked)


def _fitted_once(tmp_path_factory, name, *mail):
    """xdist's workers share the model: their folders lie side by side in the run's own."""
    own = tmp_path_factory.getbasetemp()
    path = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / f"{name}.model"
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            run("filterd-train", "fit", *mail, "--out", path)
    return path


@pytest.fixture(scope="session")
def sample_model(tmp_path_factory):
    return _fitted_once(tmp_path_factory, "sample", *SAMPLE_MAIL)


@pytest.fixture(scope="session")
def spamassassin(corpora):
    return corpora("spamassassin") / "spamassassin"


@pytest.fixture(scope="session")
def spamassassin_model(spamassassin, tmp_path_factory):
    return _fitted_once(tmp_path_factory, "spamassassin", "--data", spamassassin / "train")


@pytest.fixture
def sink():
    with next_server() as server:
        yield server


@pytest.fixture
def daemon(tmp_path, sink, sample_model):
    with running_daemon(tmp_path, sink.port, "--model", sample_model) as running:
        yield running
