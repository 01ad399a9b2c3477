"""Choosing the workunits of one period or one app."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from votesift.aggregate.reasons import because
from votesift.errors import InputError, SettingsError

NO_TIMES = (
    "--since, --until and --window need the time of each vote, and this log has none. "
    "Leave them out, or give a log with a time column."
)
_APPS_LISTED = 10


@dataclass(frozen=True)
class Selection:
    """Which workunits to audit. Each is taken whole or not at all, by its last answer's time.

    A time without a zone is UTC.
    """

    since: datetime | None = None
    until: datetime | None = None  # the first moment that is left out
    window: timedelta | None = None  # counts back from `until`, or else from the newest answer
    app: str | None = None

    def __post_init__(self) -> None:
        if self.window is not None and self.window <= timedelta(0):
            raise SettingsError("--window must be longer than zero, such as 30d.")
        if self.window is not None and self.since is not None:
            raise SettingsError("--since and --window both set the start. Give only one of them.")
        if self.since and self.until and _unix(self.since) >= _unix(self.until):
            raise SettingsError("--since must be earlier than --until.")

    @property
    def has_period(self) -> bool:
        return bool(self.since or self.until or self.window)


EVERYTHING = Selection()


@dataclass(frozen=True)
class Scope:
    """A selection, fitted to one log. Times are Unix seconds."""

    start: float | None
    end: float | None
    app: str | None

    def exclusion(self, builds: pl.DataFrame) -> pl.Expr:
        """Why an answer's workunit is left out, or null."""
        reasons = []
        if self.app is not None:
            chosen = builds.filter(pl.col("app") == self.app)["build_ix"]
            of_app = pl.col("build_ix").is_in(chosen.implode()).any().over("workunit_ix")
            reasons.append(pl.when(~of_app).then(because("other_app")))
        if self.start is not None or self.end is not None:
            last = pl.col("second").max().over("workunit_ix")
            early = last < self.start if self.start is not None else pl.lit(False)
            late = last >= self.end if self.end is not None else pl.lit(False)
            reasons.append(pl.when(last.is_null()).then(because("no_time")))
            reasons.append(pl.when(early | late).then(because("outside_period")))
        return pl.coalesce("reason", *reasons)

    def covers(self, app: pl.Expr, second: pl.Expr) -> pl.Expr:
        """Whether a single row is of the chosen app and period."""
        return pl.all_horizontal(
            True if self.app is None else app == self.app,
            True if self.start is None else second >= self.start,
            True if self.end is None else second < self.end,
        )


def fit(selection: Selection, answers: pl.DataFrame) -> Scope:
    """Refuse what cannot match, given the newest `second` of each `app`. The window is settled."""
    start = _unix(selection.since) if selection.since else None
    end = _unix(selection.until) if selection.until else None
    if answers.is_empty():
        return Scope(start, end, selection.app)
    if (app := selection.app) is not None:
        app = dict(answers.select("app_id", "app").iter_rows()).get(app, app)
        _require_app(app, answers["app"].drop_nulls().unique().sort().to_list())
        answers = answers.filter(pl.col("app") == app)
    newest = answers.select(pl.col("second").max()).item()
    if newest is None and selection.has_period:
        raise InputError(NO_TIMES)
    return Scope(start, end, app)


def _require_app(app: str, known: list[str]) -> None:
    if not known:
        raise InputError("This log does not say which app a vote is for. Leave out --app.")
    if app not in known:
        listed = ", ".join(map(repr, known[:_APPS_LISTED]))
        more = " and others" if len(known) > _APPS_LISTED else ""
        raise InputError(f"This log has no app {app!r}. Give --app one of {listed}{more}.")


def in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _unix(moment: datetime) -> float:
    return in_utc(moment).timestamp()
