"""What the parts of one run share: the model, and the peers. Each is made when first needed."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchmarks.daemon import Daemon
from benchmarks.page import Row
from benchmarks.performance.corpora import Corpora, labelled
from benchmarks.processes import SCRIPTS, Command, Cost, run
from benchmarks.rspamd import Rspamd, bayes_only, running_rspamd
from benchmarks.spampd import running_spampd
from filterd.feedback.labels import LABELS

FILTERD, TRAIN = SCRIPTS / "filterd", SCRIPTS / "filterd-train"
# Enough of each label to turn SpamAssassin's Bayes on.
_SPAMPD_LESSONS = 250

Tables = dict[str, list[Row]]


@dataclass
class Trial:
    corpora: Corpora
    folder: Path
    servers: ExitStack
    peers: bool
    passes: int
    kilobytes: list[int]

    def new_folder(self) -> Path:
        """One that the peers' user may enter."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for path in (self.folder, folder):
            path.chmod(0o755)
        return folder

    def new_state(self, reports: int = 0) -> Path:
        """With the default model of the training mail, and so many reports of each label."""
        state = Path(shutil.copytree(self._state, self.new_folder() / "state", symlinks=True))
        for label in LABELS if reports else ():
            paths = labelled(self.corpora.train, label)[-reports:]
            run([FILTERD, "learn", f"--{label}", "--state", state, *paths])
        return state

    @cached_property
    def _state(self) -> Path:
        state = self.new_folder() / "state"
        run([TRAIN, "fit", "--data", self.corpora.train_folder, "--state", state])
        return state

    @cached_property
    def rspamd(self) -> Rspamd:
        rspamd = self.servers.enter_context(running_rspamd(self.new_folder()))
        teach_rspamd(rspamd, self.corpora.train)
        return self._with_bayes(rspamd)

    @cached_property
    def rspamd_bayes(self) -> Rspamd:
        rspamd = self.servers.enter_context(bayes_only(self.new_folder(), self.rspamd))
        return self._with_bayes(rspamd)

    @cached_property
    def spampd(self) -> Daemon:
        ham, spam = (labelled(self.corpora.train, label)[:_SPAMPD_LESSONS] for label in LABELS)
        return self.servers.enter_context(running_spampd(self.new_folder(), ham, spam))

    @cached_property
    def bogofilter(self) -> Command:
        folder = self.new_folder()
        teach_bogofilter(folder, self.corpora.train)
        return [*_bogofilter(folder), "-T"]

    def _with_bayes(self, rspamd: Rspamd) -> Rspamd:
        if not any(b"BAYES_" in rspamd.scan(path.read_bytes()) for path in self.corpora.train):
            raise SystemExit("rspamd's Bayes is off: it needs 200 each of ham and spam.")
        return rspamd


def teach_rspamd(rspamd: Rspamd, paths: Sequence[Path]) -> None:
    for path in paths:
        rspamd.learn(path.parent.name, path.read_bytes())


def teach_bogofilter(folder: Path, paths: Sequence[Path]) -> Cost:
    ham, spam = (
        run([*_bogofilter(folder), flag, "-b"], listing(labelled(paths, label), folder))
        for flag, label in zip(("-n", "-s"), LABELS, strict=True)
    )
    return Cost(ham.cpu + spam.cpu, ham.wall + spam.wall, max(ham.mib, spam.mib))


def listing(paths: Sequence[Path], folder: Path) -> Path:
    """Given a folder, bogofilter reads nothing unless it is a Maildir."""
    (file := folder / "listing").write_text("".join(f"{path}\n" for path in paths))
    return file


def _bogofilter(folder: Path) -> Command:
    return ["bogofilter", "-C", "-e", "-d", folder]
