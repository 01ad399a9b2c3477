"""What an operator can ask of the outputs."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from votesift.errors import SettingsError

SHORTEST_KEY = 16


@dataclass(frozen=True)
class ReportOptions:
    """How the outputs are written. None of these changes a finding."""

    project_url: str | None = None  # ids in the page link to this BOINC project
    pseudonymise: bool = False
    pseudonymise_key: str | None = field(default=None, repr=False)  # random if not given
    graph: bool = False  # also write graph.graphml
    pairs: bool = False  # also write pairs.parquet
    block_all: bool = False  # propose a ban for every colluding host, whatever the doubts

    def __post_init__(self) -> None:
        if self.project_url is not None and not _is_public_address(self.project_url):
            raise SettingsError(
                "The project URL must be the address of the project's home page, with no "
                "password, query or fragment, such as https://boinc.example.org/myproject/."
            )
        if self.pseudonymise_key is not None and not self.pseudonymise:
            raise SettingsError(
                "A key alone disguises nothing. Add --pseudonymise, or drop the key."
            )
        if self.pseudonymise_key is not None and len(self.pseudonymise_key) < SHORTEST_KEY:
            raise SettingsError(
                f"The pseudonymisation key needs at least {SHORTEST_KEY} characters, or it could "
                "be guessed. Leave it out to have a random one."
            )


def _is_public_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    private = "@" in parts.netloc or parts.query or parts.fragment
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not private
