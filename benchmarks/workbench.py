"""What the parts share: logs that are made once, scratch space, and the usual commands."""

import shutil
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Self

from measure import VOTESIFT, Cost, once, typical

HERE = Path(__file__).parent
SAMPLE = HERE.parent / "sample_logs" / "ring"


class Workbench:
    def __init__(self, folder: Path, scale: float, ready: Mapping[str, Path]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.scratch = Path(tempfile.mkdtemp(prefix="scratch-", dir=folder))
        self._scale = scale
        self._ready = ready
        self.audit = cache(self._audit)  # several parts compare with the same run

    def __enter__(self) -> Self:
        """Audit the sample first, so that no figure includes the compilation."""
        once([VOTESIFT, "run", SAMPLE / "archives", "--out", self.scratch / "warm-up", "--pairs"])
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.scratch)

    def log(self, name: str, form: str = "csv") -> Path:
        """The file or folder of a log that make_log.py knows."""
        if form == "csv" and name in self._ready:
            return self._ready[name]
        folder = self.folder / f"logs-{self._scale:g}" / f"{name}-{form}"
        if not folder.exists():
            print(f"Making {folder}", file=sys.stderr)
            draft = self.vacant("draft")
            once([sys.executable, HERE / "make_log.py", name, form, str(self._scale), draft])
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
        return next(folder.glob("votes.*"), folder)

    def vacant(self, name: str) -> Path:
        """A scratch path with nothing at it."""
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return self.scratch / name

    def restore(self, name: str) -> None:
        """Make the scratch store a copy of another."""
        shutil.copytree(self.scratch / name, self.vacant("store"))

    def ingest(self, log: Path | str, *, one_core: bool = False) -> Cost:
        """The cost of reading a log into an empty store."""
        command = [VOTESIFT, "ingest", log, "--store", self.scratch / "store"]
        return typical(command, before=lambda: self.vacant("store"), one_core=one_core)

    def _audit(self, log: Path) -> Cost:
        return typical([VOTESIFT, "run", log, "--out", self.scratch / "audit"])


def megabytes(log: Path) -> str:
    files = [log] if log.is_file() else log.iterdir()
    return f"{sum(file.stat().st_size for file in files) / 1e6:,.0f} MB"
