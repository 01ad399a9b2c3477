"""Random lives of a store, against a plain model: which names have brought which votes."""

import itertools
import multiprocessing
import shutil
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from nights import HEADER, ingest_and_die, lines, stored_lines
from votesift import workflow

picks, sizes = st.integers(0, 99), st.sampled_from([1, 3, 400])


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.logs, self.store = self.folder / "logs", self.folder / "store"
        self.logs.mkdir()
        self.names = (self.logs / f"{number}.csv" for number in itertools.count())
        self.written = 0
        self.brought = {}  # a file's path -> its votes in the store
        self.rotated = []  # (from, to), since the last ingest

    def teardown(self):
        shutil.rmtree(self.folder)

    def fresh(self, count):
        self.written += count
        return lines(self.written - count, self.written)

    def file(self, pick):
        files = sorted(self.logs.iterdir())
        return files[pick % len(files)]

    def read_all(self):
        for old, new in self.rotated:
            self.brought[new] = self.brought.pop(old, set())
        self.rotated.clear()
        for path in self.logs.iterdir():
            self.brought.setdefault(path, set()).update(path.read_text().splitlines()[1:])

    @initialize(count=sizes)
    def start(self, count):
        next(self.names).write_text(HEADER + self.fresh(count))
        self.ingest()

    @rule()
    def ingest(self):
        workflow.ingest([self.logs], self.store)
        self.read_all()

    @rule(pick=picks, count=sizes)
    def grow(self, pick, count):
        with self.file(pick).open("a") as file:
            file.write(self.fresh(count))

    @rule(pick=picks, count=sizes)
    def rotate(self, pick, count):
        path = self.file(pick)
        self.rotated.append((path, path.rename(next(self.names))))
        path.write_text(HEADER + self.fresh(count))

    @rule(pick=picks, count=st.sampled_from([0, 3]), newest_first=st.booleans())
    def export_with_old_votes(self, pick, count, newest_first):
        parts = [self.file(pick).read_text().removeprefix(HEADER), self.fresh(count)]
        next(self.names).write_text(HEADER + "".join(parts[::-1] if newest_first else parts))

    @precondition(lambda self: len(self.brought) > 1 and not self.rotated)
    @rule(pick=picks)
    def forget(self, pick):
        path = sorted(self.brought)[pick % len(self.brought)]
        workflow.forget(self.store, [str(path)])
        path.unlink()
        del self.brought[path]

    @rule(step=st.integers(0, 4))
    def kill(self, step):
        before = (self.store / "manifest.json").read_bytes()
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["votesift.workflow", "votesift.detect"])
        process = context.Process(target=ingest_and_die, args=(self.logs, self.store, step))
        process.start()
        process.join()
        assert process.exitcode in (0, 9)
        if (self.store / "manifest.json").read_bytes() != before:
            self.read_all()

    @invariant()
    def holds_the_votes_of_the_model(self):
        assert set(stored_lines(self.store)) == set().union(*self.brought.values())


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=25, stateful_step_count=20)
