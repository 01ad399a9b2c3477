"""What kind of table a header announces, and which column plays which role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

from votesift.errors import InputError
from votesift.ingest.names import listing, matches, spelled
from votesift.ingest.options import ReadOptions
from votesift.ingest.platforms import Shape, crowd_export
from votesift.ingest.verdicts import NO_OUTCOME

Kind = Literal[
    "votes", "traits", "result", "workunit", "host", "app", "app_version", "platform", "other"
]
Spellings = Mapping[str, Sequence[str]]

_TRAITS: Spellings = {
    "user": ("user id", "user name", "owner", "account"),
    "team": ("team id", "team name"),
    "app_version": ("app version num", "version"),
    "platform": ("platform name",),
    "os": ("os name", "operating system"),
    "cpu": ("cpu model", "p model", "processor"),
    "gpu": ("gpu model",),
    "cpu_vendor": ("p vendor",),
    "gpu_driver": ("driver", "driver version", "gpu driver version"),
}
VOTE_SPELLINGS: Spellings = {
    "workunit": (
        *("workunit id", "wu", "wu id", "task", "task id", "item", "item id", "job", "job id"),
        *("question", "question id", "hit id", "unit id", "workunit name", "wu name"),
    ),
    "host": (
        *("host id", "worker", "worker id", "performer", "annotator", "annotator id", "rater"),
        *("rater id", "voter", "voter id", "computer", "computer id", "host name"),
    ),
    "result": (
        *("label", "answer", "response", "vote", "output", "digest", "result digest", "hash"),
        *("result hash", "output hash", "checksum", "md5", "md5 cksum", "md5 sum", "sha256"),
    ),
    "verdict": ("validate state", "valid", "is valid", "validity", "validation", "validated"),
    "status": ("outcome", "state", "assignment status"),
    "time": (
        *("timestamp", "received time", "received", "received at", "submit time", "submitted"),
        *("submitted at", "date time", "date", "created at"),
    ),
    "app": ("app id", "app name", "application"),
    **_TRAITS,
    "app_version_id": (),
    "sent": ("sent time", "sent at", "accept time", "started", "started at", "start time"),
    "deadline": ("report deadline",),
    "cpu_time": ("cpu seconds",),
    "elapsed_time": ("elapsed", "run time", "work time in seconds", "lead time"),
    "exit_status": ("exit code",),
    "granted_credit": ("credit",),
    "hr_class": (),
    "quorum": ("min quorum",),
    "estimated_work": ("rsc fpops est",),
}
_TO_MAKE_AGAIN = (
    *("xml_doc", "result_template_file", "target_nresults", "priority", "batch", "delay_bound"),
    *("max_error_results", "max_total_results", "max_success_results"),
    *("rsc_fpops_bound", "rsc_memory_bound", "rsc_disk_bound"),
)
_PLATFORM_COLUMNS = {"id", "createtime", "name", "userfriendlyname", "deprecated"}
NAMING_TABLES: tuple[Kind, ...] = ("app", "app_version", "platform")

# Role -> column, for the tables of BOINC's database. Nothing else is ever read from them.
BOINC_COLUMNS: dict[Kind, dict[str, str]] = {
    "result": {
        "result_id": "id",
        "workunit": "workunitid",
        "host": "hostid",
        "outputs": "xml_doc_out",
        "server_state": "server_state",
        "outcome": "outcome",
        "validate_state": "validate_state",
        "time": "received_time",
        "user": "userid",
        "team": "teamid",
        "app": "appid",
        "app_version": "app_version_num",
        "app_version_id": "app_version_id",
        "sent": "sent_time",
        "deadline": "report_deadline",
        "cpu_time": "cpu_time",
        "elapsed_time": "elapsed_time",
        "exit_status": "exit_status",
        "granted_credit": "granted_credit",
        "created": "create_time",
        "changed": "mod_time",
        "inputs": "xml_doc_in",
    },
    "workunit": {
        "workunit": "id",
        "name": "name",
        "canonical_result_id": "canonical_resultid",
        "changed": "mod_time",
        "app": "appid",
        "hr_class": "hr_class",
        "quorum": "min_quorum",
        "estimated_work": "rsc_fpops_est",
        **{name: name for name in _TO_MAKE_AGAIN},
    },
    "host": {
        "host": "id",
        "user": "userid",
        "os": "os_name",
        "cpu": "p_model",
        "cpu_vendor": "p_vendor",
        "misc": "misc",
        "coprocessors": "serialnum",
        "rpc_seqno": "rpc_seqno",
        "max_results_day": "max_results_day",
        "changed": "rpc_time",
    },
    "app": {
        "app": "id",
        "name": "name",
        "homogeneous_redundancy": "homogeneous_redundancy",
        "homogeneous_app_version": "homogeneous_app_version",
        "target_nresults": "target_nresults",
    },
    "app_version": {
        "app_version_id": "id",
        "app": "appid",
        "app_version": "version_num",
        "platform_id": "platformid",
        "plan_class": "plan_class",
    },
    "platform": {"platform_id": "id", "name": "name"},
}


@dataclass(frozen=True)
class Layout:
    kind: Kind
    roles: Mapping[str, tuple[str, ...]]  # the columns of each role; several are joined
    origin: str = ""  # such as "Toloka export", where the header shows it
    short_rows: bool = False  # its writer leaves out empty cells at the end of a row
    shape: Shape = "joined"
    unused: tuple[str, ...] = ()  # the columns without a role

    @cached_property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.roles.values() for name in names))


class HeaderError(InputError):
    """A header that does not give the columns needed."""

    def __init__(self, message: str, *, found: int = 0, log_like: bool = False) -> None:
        super().__init__(message)
        self.found = found  # how many of them it has, to tell a header from a title
        self.log_like = log_like  # too much like a vote log to be passed over
        self.is_table = False  # it may be a log all the same


def boinc_layout(header: Sequence[str], table: str = "") -> Layout | None:
    """The table of BOINC's database that has these columns, and is called `table` if known."""
    present = {spelled(name): name for name in header}
    states = present.keys() & {"xmldocout", "serverstate"} or (
        "validatestate" in present and present.keys() & {"id", "outcome"}
    )
    kind: Kind
    if {"workunitid", "hostid"} <= present.keys() and states:
        kind = "result"
    elif {"id", "canonicalresultid"} <= present.keys():
        kind = "workunit"
    elif "id" in present and present.keys() & {"pmodel", "osname", "rpcseqno"}:
        kind = "host"
    elif {"id", "versionnum", "platformid"} <= present.keys():
        kind = "app_version"
    elif {"id", "name"} <= present.keys() and (
        table == "app" or "homogeneousredundancy" in present
    ):
        kind = "app"
    elif {"id", "name"} <= present.keys() and (
        table == "platform" or present.keys() == _PLATFORM_COLUMNS
    ):
        kind = "platform"
    else:
        return None
    roles: dict[str, tuple[str, ...]] = {
        role: (present[spelled(name)],)
        for role, name in BOINC_COLUMNS[kind].items()
        if spelled(name) in present
    }
    if "validate_state" in roles and "outcome" not in roles:
        raise HeaderError(NO_OUTCOME, found=2, log_like=True)
    if kind == "result" and "outputs" not in roles:  # a query may have worked out the digest
        if digest := find_role(header, "result"):
            roles["result"] = digest[:1]
        if not roles.keys() & {"result", "validate_state"}:
            raise HeaderError(
                "it is BOINC's result table, but has neither xml_doc_out nor validate_state. "
                "Export it again with those columns.",
                found=2,
                log_like=True,
            )
    return Layout(kind, roles, f"BOINC {kind} table")


@lru_cache(maxsize=256)
def recognise(header: tuple[str, ...], options: ReadOptions) -> Layout:
    """The layout of a table of votes, of host traits or of BOINC's; raises HeaderError if none."""
    named = options.named_columns()
    boinc = boinc_layout(header)
    if boinc and (boinc.kind != "result" or not any(named.values()) or _absence(header, named)):
        if named.get("time") == ():
            return replace(boinc, roles={k: v for k, v in boinc.roles.items() if k != "time"})
        return boinc
    origin, exported, shape = crowd_export(header)
    given = {role: matches(header, names) for role, names in named.items()}
    taken = {name for names in (exported | given).values() for name in names}
    free = tuple(name for name in header if name not in taken)
    roles = {role: find_role(free, role) for role in VOTE_SPELLINGS} | exported | given
    roles = {role: names for role, names in roles.items() if names}

    if "host" in roles and roles.keys() & _TRAITS.keys() and not _casts_votes(header, roles):
        traits = {role: names[:1] for role, names in roles.items() if role in ("host", *_TRAITS)}
        return Layout("traits", traits, "table of host traits")
    _check_votes(header, roles, named, exported)
    chosen = named.keys() | exported.keys()
    roles = {role: names if role in chosen else names[:1] for role, names in roles.items()}
    used = {name for names in roles.values() for name in names}
    return Layout(
        "votes",
        roles,
        origin,
        short_rows=origin.startswith("Mechanical Turk"),
        shape="joined" if "result" in named else shape,
        unused=tuple(name for name in header if name and name not in used),
    )


def wanted_layout(
    header: tuple[str, ...], wanted: Spellings, preferred: Spellings, named: Spellings
) -> Layout:
    """The layout of any other table. The first of the wanted columns must be there.

    The columns that the user `named` outrank the `preferred` ones, and those the usual spellings.
    """
    named = {role: names for role, names in named.items() if role in wanted}
    given = {role: matches(header, names) for role, names in {**preferred, **named}.items()}
    free = [name for name in header if not any(name in names for names in given.values())]
    roles = {role: find_role(free, role, wanted) for role in wanted} | given
    roles = {role: names for role, names in roles.items() if names}

    def refuse(message: str) -> HeaderError:
        return HeaderError(f"{message} {listing(header)}", found=len(roles))

    if absence := _absence(header, named):
        raise refuse(absence)
    if (key := next(iter(wanted))) not in roles:
        raise refuse(f"it has no column {key!r}. Add a header that names it.")
    for role, names in roles.items():
        if role not in named and (len(names) > 1 or header.count(names[0]) > 1):
            raise refuse(f"more than one of its columns could be the {role}. Rename the others.")
    return Layout("other", roles)


def _absence(header: Sequence[str], named: Spellings) -> str | None:
    """The complaint about a column that the user named and the header lacks."""
    for role, names in named.items():
        if absent := [name for name in names if not matches(header, [name])]:
            return f"it has no column {absent[0]!r}, which --column names as the {role}."
    return None


def find_role(
    header: Sequence[str], role: str, spellings: Spellings = VOTE_SPELLINGS
) -> tuple[str, ...]:
    return matches(header, [role]) or matches(header, spellings[role])


def _casts_votes(header: Sequence[str], roles: Mapping[str, tuple[str, ...]]) -> bool:
    usual = any(find_role(header, role) for role in ("workunit", "result"))
    return usual or bool(roles.keys() & {"workunit", "result", "verdict"})


def _check_votes(
    header: Sequence[str],
    roles: Mapping[str, tuple[str, ...]],
    named: Mapping[str, tuple[str, ...]],
    exported: Mapping[str, tuple[str, ...]],
) -> None:
    core = [role for role in ("workunit", "host", "result") if role in roles]
    # A table of right answers has a workunit and a result too, but little else.
    log_like = len(core) >= 2 and ("host" in core or len(header) > 2)

    def refuse(message: str) -> HeaderError:
        return HeaderError(f"{message} {listing(header)}", found=len(core), log_like=log_like)

    if not core:
        raise refuse(
            "it is no BOINC archive or dump, and has no header that names a workunit, a host and "
            "a result. If it is such a table, say which is which with --column ROLE=NAME or, by "
            "position, as in --column workunit=1 --column host=2 --column result=3."
        )
    if absence := _absence(header, named):
        raise refuse(absence)
    for role in ("workunit", "host", "result"):
        names = roles.get(role, ())
        if not names and not (role == "result" and roles.keys() & {"verdict", "status"}):
            raise refuse(f"it has no {role} column. Name it with --column {role}=NAME.")
        if len(names) < sum(map(frozenset(names).__contains__, header)) or len(set(names)) < len(
            names
        ):
            raise refuse(f"it has two columns for the {role} with one name. Rename one.")
        if len(names) > 1 and role not in named and role not in exported:
            raise refuse(
                f"{' and '.join(map(repr, names))} could each be the {role}. "
                f"Choose with --column {role}=NAME."
            )
