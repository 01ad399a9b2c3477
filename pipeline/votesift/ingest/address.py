"""Where a live database is: from a URL, or from a BOINC project's config.xml."""

import html
import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote

from votesift.errors import InputError

PASSWORD_VARIABLES = ("VOTESIFT_DB_PASSWORD", "MYSQL_PWD")
_USUAL_SOCKETS = ("/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/tmp/mysql.sock")

# People paste passwords unescaped, so the account runs up to the last @.
_URL = re.compile(
    r"(?:mysql|mariadb)(?:\+\w+)?://(?:(?P<user>[^:/?]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[\w:.]+\]|[\w.-]*)(?::(?P<port>\d{1,5}))?/(?P<name>[^/?@]+)(?:\?(?P<query>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_EXPOSING = ("one_result_per_user_per_wu", "delete_delay_hours")
_TLS_PARAMETERS = ("ssl", "ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_identity")
_URL_PARAMETERS = ("unix_socket", "socket", "user", "password", "charset", *_TLS_PARAMETERS)
_NO = ("false", "no", "off", "0")


@dataclass(frozen=True)
class Tls:
    """A connection must be encrypted, to a server whose certificate can be verified."""

    authority: str | None = None  # a PEM file; the system's own authorities without one
    certificate: str | None = None  # the client's
    key: str | None = None
    verify_identity: bool = True  # the certificate must name the host


@dataclass(frozen=True)
class Address:
    name: str
    host: str = "localhost"
    port: int | None = None
    socket: str | None = None
    user: str | None = None
    password: str = field(default="", repr=False)
    tls: Tls | None = None

    def __str__(self) -> str:
        """A URL for it, without the password or the way to connect: the name of its source."""
        account = f"{quote(self.user)}@" if self.user else ""
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = f":{self.port}" if self.port else ""
        socket = f"?unix_socket={quote(self.socket)}" if self.socket else ""
        return f"mysql://{account}{host}{port}/{quote(self.name)}{socket}"

    def local_socket(self) -> str | None:
        """As for MariaDB's own client, localhost without a port means the server's socket."""
        if self.socket or self.port or self.host != "localhost":
            return self.socket
        present = (path for path in _USUAL_SOCKETS if Path(path).is_socket())
        return os.environ.get("MYSQL_UNIX_PORT") or next(present, None)


def is_url(given: str) -> bool:
    return re.match(r"[\w+:]+:/", given) is not None and not Path(given[:200]).exists()


def without_password(given: str) -> str:
    """An input as it may be printed or stored."""
    return str(parse_url(given)) if is_url(given) else given


def parse_url(url: str) -> Address:
    found = _URL.fullmatch(url)
    pairs = parse_qsl(found["query"] or "") if found else []
    query = {name.replace("-", "_"): value for name, value in pairs}
    if not found or not query.keys() <= set(_URL_PARAMETERS) or int(found["port"] or 0) > 65535:
        # A URL that cannot be parsed may hold its password anywhere, so none of it is shown.
        raise InputError(
            "An input is a URL, but not a database's. Write mysql://USER@HOST:PORT/NAME or "
            "mysql://USER@localhost/NAME?unix_socket=PATH; download any other file first. "
            f"The parameters for TLS are {', '.join(_TLS_PARAMETERS)}."
        )
    return Address(
        name=unquote(found["name"]),
        host=found["host"].strip("[]") or "localhost",
        port=int(found["port"] or 0) or None,
        socket=query.get("unix_socket") or query.get("socket"),
        user=unquote(found["user"] or "") or query.get("user"),
        password=unquote(found["password"] or "") or query.get("password") or _password_set(),
        tls=_tls_of(query),
    )


def _tls_of(query: dict[str, str]) -> Tls | None:
    if query.keys().isdisjoint(_TLS_PARAMETERS) or query.get("ssl", "").lower() in _NO:
        return None
    identity = query.get("ssl_verify_identity", "").lower() not in _NO
    return Tls(query.get("ssl_ca"), query.get("ssl_cert"), query.get("ssl_key"), identity)


def parse_config(path: Path) -> Address | None:
    """The database that a project's config.xml names; None for another program's config.xml.

    Each `replica_db_*` setting outranks its `db_*`, as for BOINC's own readers.
    """
    text = _config_text(path)
    settings = {
        tag: html.unescape(value.strip())
        for prefix in ("db_", "replica_db_")
        for tag, value in re.findall(
            rf"(?s)<{prefix}(name|host|user|passwd)>(.*?)</{prefix}\1>", text
        )
        if value.strip()
    }
    if not settings.get("name"):
        return None
    host, _, port = settings.get("host", "").partition(":")
    if port and not port.isdecimal():
        raise InputError(f"{path}: <db_host> and <replica_db_host> must be HOST or HOST:PORT.")
    return Address(
        name=settings["name"],
        # BOINC takes the machine's own name for localhost, and accounts are granted to match.
        host="localhost" if host in ("", platform.node()) else host,
        port=int(port) if port else None,
        user=settings.get("user") or None,
        password=settings.get("passwd") or _password_set(),
    )


def read_project_settings(path: Path) -> dict[str, float] | None:
    """Those of config.xml that expose a project to cheats. `<flag/>` is 1, and one left out 0."""
    text = _config_text(path)
    if "<db_name>" not in text:
        return None
    found = {name: re.search(rf"<{name}\s*(?:/>|>\s*(\d+\.?\d*))", text) for name in _EXPOSING}
    return {name: float(it[1] or 1) if it else 0.0 for name, it in found.items()}


def _config_text(path: Path) -> str:
    """BOINC does not insist on well-formed XML, so real configurations are not always that."""
    return re.sub(r"(?s)<!--.*?-->", "", path.read_text("utf-8", errors="replace"))


def _password_set() -> str:
    return next(filter(None, map(os.environ.get, PASSWORD_VARIABLES)), "")
