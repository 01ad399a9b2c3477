import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from programs import installed

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Logs that BOINC and real crowds wrote, kept beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("../shared is not beside the checkout")
    return folder


@pytest.fixture(scope="session")
def socket():
    """A MariaDB server of the tests' own, which listens on nothing but this socket."""
    install, server = installed("mariadb-install-db"), installed("mariadbd")
    with tempfile.TemporaryDirectory() as folder:  # a short path, as a socket needs
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=4M"]
        subprocess.run(
            [install, *common, "--auth-root-authentication-method=normal", "--skip-test-db"],
            check=True,
            capture_output=True,
        )
        path = f"{folder}/socket"
        key, certificate = f"{folder}/key.pem", f"{folder}/certificate.pem"
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
        subprocess.run(
            [installed("openssl"), *request, "-keyout", key, "-out", certificate],
            check=True,
            capture_output=True,
        )
        command = [server, *common, f"--socket={path}", "--skip-networking", "--user=root"]
        command += [f"--ssl-key={key}", f"--ssl-cert={certificate}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            try:
                while not Path(path).exists() and process.poll() is None:
                    time.sleep(0.05)
                yield path
            finally:
                process.kill()


@pytest.fixture
def votesift(tmp_path):
    """Run the real program in the test's folder, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "votesift", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=installed("chromium"), args=["--disable-background-networking"]
        )
