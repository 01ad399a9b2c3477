"""A live MariaDB or MySQL database, read in short pages that lock nothing."""

import re
import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec
import polars as pl
import pymysql
from pymysql.constants import CR, ER

from votesift.errors import InputError
from votesift.ingest.address import PASSWORD_VARIABLES, Address, Tls
from votesift.ingest.layouts import BOINC_COLUMNS, Layout, boinc_layout
from votesift.ingest.rows import NUMBER, Rows, unpack

PAGE_ROWS = 10_000
# A row's mod_time is from before its transaction committed, so each reading reaches this far back.
OVERLAP_SECONDS = 600
RETRY_WAITS = (0.1, 1.0, 3.0, 10.0, 20.0)  # long enough for a server to restart

_PASSING_ERRORS = (
    *(CR.CR_CONN_HOST_ERROR, CR.CR_SERVER_GONE_ERROR, CR.CR_SERVER_LOST),
    *(ER.SERVER_SHUTDOWN, ER.QUERY_INTERRUPTED, ER.CON_COUNT_ERROR),
    1927,  # MariaDB's "connection was killed"
)
_REFUSALS = (ER.NO_SUCH_TABLE, ER.TABLEACCESS_DENIED_ERROR)


class Cursor(msgspec.Struct):
    """How far a reading got. It is taken first, so what changes meanwhile is read next time."""

    since: int = 0  # Unix time, by the clock of the rows
    last_ids: dict[str, int] = {}


class Database:
    """One reading of a project's database; `cursor` then says where the next one starts."""

    def __init__(self, address: Address, cursor: str | None) -> None:
        self.cursor = cursor
        self._address = address
        self._connection: pymysql.Connection[Any] | None = None
        self._reached = False
        self._texts: set[tuple[str, str]] = set()  # the columns that have a character set

    def read(self, notes: list[str]) -> Iterator[Rows]:
        before = msgspec.json.decode(self.cursor, type=Cursor) if self.cursor else Cursor()
        try:
            now = self._query("SELECT UNIX_TIMESTAMP()")[0][0]
            layouts = self._layouts(notes)
            after = Cursor(self._caught_up_to(layouts["result"], now) - OVERLAP_SECONDS)
            for table, layout in layouts.items():
                last = self._query(f"SELECT IFNULL(MAX(id), 0) FROM {table}")[0][0]
                after.last_ids[table] = last
                yield from self._pages(table, layout, _changed(table, layout, before), last, now)
            self.cursor = msgspec.json.encode(after).decode()
        except (pymysql.MySQLError, RuntimeError) as error:  # the second: a way of logging in
            raise InputError(_explained(error)) from None
        finally:
            self._disconnect()

    def _layouts(self, notes: list[str]) -> dict[str, Layout]:
        layouts: dict[str, Layout] = {t: it for t in BOINC_COLUMNS if (it := self._layout(t))}
        if "result" not in layouts:
            raise InputError(
                "it has no BOINC result table that this account may read. Check the database's "
                "name, and GRANT SELECT on result, workunit and host."
            )
        if missing := [table for table in BOINC_COLUMNS if table not in layouts]:
            tables = " or ".join(f"{table} table" for table in missing)
            notes.append(f"has no {tables} that this account may read, so none was read.")
        return layouts

    def _layout(self, table: str) -> Layout | None:
        try:
            types = {row[0]: row[1] for row in self._query(f"SHOW COLUMNS FROM {table}")}
        except pymysql.MySQLError as error:
            if error.args[0] not in _REFUSALS:
                raise
            return None
        self._texts |= {(table, name) for name in types if re.search("char|text", str(types[name]))}
        return boinc_layout(list(types), table) if "id" in types else None

    def _caught_up_to(self, results: Layout, now: int) -> int:
        """A time up to which this server has every change.

        A replica's clock says nothing of how far it lags. It applies changes in their order,
        so it has all that were committed before any one that it shows.
        """
        if "changed" not in results.roles:
            return 0
        newest = (
            f"SELECT UNIX_TIMESTAMP(mod_time) AS at FROM result ORDER BY id DESC LIMIT {PAGE_ROWS}"
        )
        latest = f"SELECT IFNULL(MAX(at), 0) FROM ({newest}) AS page WHERE at <= {now}"
        return int(self._query(latest)[0][0])

    def _pages(
        self, table: str, layout: Layout, changed: str, last: int, now: int
    ) -> Iterator[Rows]:
        """Pages are ranges of ids, so one can be asked for again and none overlaps another."""
        names = layout.columns
        # One packed value a row is several times as fast through PyMySQL as a value a column.
        chosen = (_selected(name, (table, name) in self._texts, now) for name in names)
        values = (f"CAST(IFNULL({value}, '') AS BINARY)" for value in chosen)
        fields = ", ".join(f"REPLACE(REPLACE({value}, 0x09, ' '), 0x0a, ' ')" for value in values)
        done = -1
        while done < last:
            ids = f"SELECT id FROM {table} WHERE id > {done} ORDER BY id LIMIT {PAGE_ROWS}"
            end = self._query(f"SELECT IFNULL(MAX(id), {last}) FROM ({ids}) AS page")[0][0]
            rows = self._query(
                f"SELECT CONCAT_WS(0x09, {fields}) FROM {table} "
                f"WHERE id > {done} AND id <= {end} AND ({changed})"
            )
            if rows:
                cells = unpack(b"\n".join(row[0] for row in rows), names)
                cells = cells.with_columns(pl.col("id").cast(pl.Int64).alias(NUMBER))
                yield Rows(layout, cells, f"{table} id")
            done = end

    def _query(self, statement: str) -> tuple[tuple[Any, ...], ...]:
        """The whole answer, over a new connection if the old one drops."""
        for wait in RETRY_WAITS:
            try:
                return self._ask(statement)
            except pymysql.OperationalError as error:
                if not self._reached or error.args[0] not in _PASSING_ERRORS:
                    raise
                self._disconnect()
                time.sleep(wait)
        return self._ask(statement)

    def _ask(self, statement: str) -> tuple[tuple[Any, ...], ...]:
        address = self._address
        self._connection = self._connection or pymysql.connect(
            host=address.host,
            port=address.port or 3306,
            unix_socket=address.local_socket(),
            user=address.user,
            password=address.password.encode(errors="surrogateescape"),
            database=address.name,
            autocommit=True,
            init_command="SET SESSION TRANSACTION READ ONLY",
            read_timeout=300,
            ssl=_context(address.tls) if address.tls else None,
        )
        self._reached = True
        with self._connection.cursor() as cursor:
            cursor.execute(statement)
            return tuple(cursor.fetchall())

    def _disconnect(self) -> None:
        if self._connection:
            with suppress(pymysql.MySQLError):
                self._connection.close()
        self._connection = None


def _selected(column: str, is_text: bool, now: int) -> str:
    """What to ask the server for in place of a column."""
    if column == "xml_doc_in":  # only its upload URL is looked for
        return "SUBSTRING(xml_doc_in, LOCATE('url>', xml_doc_in), 80)"
    if column == "rpc_time":  # a merge or a ban leaves it as it was, but the row is of now
        return str(now)
    # BOINC lets the server convert text from the table's character set, such as latin1.
    return f"CONVERT(`{column}` USING utf8mb4)" if is_text else f"`{column}`"


def _context(tls: Tls) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=tls.authority)
        if tls.certificate:
            context.load_cert_chain(tls.certificate, tls.key, password="")
    except OSError as error:
        raise InputError(
            f"its ssl_ca, ssl_cert or ssl_key cannot be used: {error.strerror}. Each names a PEM "
            "file without a passphrase."
        ) from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # which MySQL's own certificates fail
    context.check_hostname = tls.verify_identity
    return context


def _changed(table: str, layout: Layout, before: Cursor) -> str:
    """The condition for the rows that may differ from those of the reading before."""
    if table not in before.last_ids or "changed" not in layout.roles:
        return "TRUE"
    conditions = [f"id > {before.last_ids[table]}"]
    if table == "host":
        # It has no mod_time. Traits change when a host calls; merges and bans leave these marks.
        marks = {"userid": 0, "max_results_day": -1}
        conditions += [f"{name} = {mark}" for name, mark in marks.items() if name in layout.columns]
        return " OR ".join([*conditions, f"rpc_time >= {before.since}"])
    recent = f"UNIX_TIMESTAMP(mod_time) >= {before.since}"
    return " OR ".join([*conditions, recent, "mod_time IS NULL"])


def _explained(error: Exception) -> str:
    if error.args[0] in (ER.ACCESS_DENIED_ERROR, ER.DBACCESS_DENIED_ERROR):
        remedy = f"Check the account's rights; a password can be given in {PASSWORD_VARIABLES[0]}."
    elif "SSL" in str(error.args[-1]):
        remedy = "Check that the server offers TLS, and that ssl_ca names its authority."
    else:
        remedy = "Check the address, and that the server is running."
    return f"the database cannot be read: {error.args[-1]}. {remedy}"
