"""Compiled code is cached wherever votesift is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import votesift

LOOP = """
from votesift.compiling import compiled

@compiled
def double(number):
    return 2 * number

print(double(21), "cached" if double.stats.cache_hits else "compiled")
"""


@pytest.fixture
def run(tmp_path):
    """Run a read-only module. A file in a folder's place stops root too, as permissions do not."""
    (tmp_path / "loop.py").write_text(LOOP)
    (tmp_path / "__pycache__").touch()
    (tmp_path / "tmp").mkdir()
    places = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "tmp")}
    unset = ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME")
    environment = {name: it for name, it in os.environ.items() if name not in unset} | places
    command = [sys.executable, tmp_path / "loop.py"]
    return lambda: subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("place", ["home", "tmp"])
def test_a_read_only_install_compiles_once(run, tmp_path, place):
    if place == "tmp":
        (tmp_path / "home").touch()
    assert [run().stdout, run().stdout] == ["42 compiled\n", "42 cached\n"]
    assert list((tmp_path / place).rglob("*.nbi"))


def test_a_cache_that_others_can_write_to_is_not_used(run, tmp_path):
    (tmp_path / "home").touch()
    planted = tmp_path / "tmp" / f"votesift-compiled-{os.getuid()}"
    planted.mkdir()
    planted.chmod(0o777)
    assert "Set NUMBA_CACHE_DIR" in run().stderr
    assert not list(planted.iterdir())


def test_an_edit_to_a_kernel_reaches_its_callers_in_other_files(tmp_path):
    package = tmp_path / "votesift"
    package.mkdir()
    for name in ("__init__", "compiling", "errors", "fingerprint"):
        shutil.copy(Path(votesift.__file__).with_name(f"{name}.py"), package)
    header = "from votesift.compiling import compiled\n"
    caller = "from votesift.inner import inner\n@compiled\ndef outer(): return inner()\n"
    (package / "outer.py").write_text(header + caller)

    def answer_with(number):
        (package / "inner.py").write_text(f"{header}@compiled\ndef inner(): return {number}\n")
        command = [sys.executable, "-B", "-c", "from votesift.outer import outer; print(outer())"]
        return int(subprocess.check_output(command, cwd=tmp_path))

    assert [answer_with(1), answer_with(2)] == [1, 2]
