"""What is known about a source once it has been read."""

import msgspec


class SampledResult(msgspec.Struct, frozen=True, array_like=True):
    """What never changes about a BOINC result. An unknown value is 0."""

    id: int
    workunit: int
    user: int
    created: int  # Unix time


class ProjectMark(msgspec.Struct, frozen=True):
    """What a BOINC source shows of its project, so that two projects are not blended."""

    site: str | None = None  # the server that results were to be uploaded to
    results: tuple[SampledResult, ...] = ()  # those with the lowest ids, and the highest
    owners: dict[int, int] = {}  # host -> user, for the hosts with the lowest ids
    last_host: int = 0  # the highest id of a host


class Reading(msgspec.Struct, frozen=True):
    """The outcome of reading one source to its end."""

    format: str
    rows: int = 0  # result records read, the rejected ones included
    rejected: dict[str, int] = {}
    columns: dict[str, str] = {}  # our name -> the source's name
    notes: tuple[str, ...] = ()  # whole sentences for the operator, each naming the source
    cursor: str | None = None  # where the next reading of a database starts
    project: ProjectMark | None = None
    undated: int = 0  # answers without a time

    @property
    def is_boinc(self) -> bool:
        return self.format.startswith(("BOINC", "db_purge", "SQL dump", "live database"))
