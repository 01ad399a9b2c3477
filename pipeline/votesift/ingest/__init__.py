"""Logs in, records out. No other stage knows an input format.

`discover` finds the sources and `read` takes each through three steps: `formats` picks a parser,
the parser yields `Rows` of a recognised table, and `boinc_tables` or `plain_tables` gives those
their meaning as a `Batch`.
"""

from votesift.ingest.address import read_project_settings, without_password
from votesift.ingest.discovery import Discovery, NoLogsError, discover
from votesift.ingest.options import ReadOptions
from votesift.ingest.projects import check_one_project
from votesift.ingest.reading import UnreadableRowsError, check_readable, lost_rows, read, read_frame
from votesift.ingest.side_tables import read_checks, read_table
from votesift.ingest.source import Source
from votesift.ingest.streams import plain_blocks

__all__ = [
    "Discovery",
    "NoLogsError",
    "ReadOptions",
    "Source",
    "UnreadableRowsError",
    "check_one_project",
    "check_readable",
    "discover",
    "lost_rows",
    "plain_blocks",
    "read",
    "read_checks",
    "read_frame",
    "read_project_settings",
    "read_table",
    "without_password",
]
