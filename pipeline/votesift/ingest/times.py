"""Times as people and programs write them. One without a zone is UTC."""

import re

import polars as pl

from votesift.errors import InputError
from votesift.ingest.rows import NUMBER

UTC_TIME = pl.Datetime("ms", "UTC")
_NO_TIME = pl.Series([None], dtype=UTC_TIME)

_ISO_START = re.compile(
    r"\d{4}-\d\d-\d\d(?P<gap>[T ])\d\d:\d\d:\d\d(?P<fraction>\.\d+)?(?P<zone>[Z+-])?"
)
_CLOCK = (
    r"(?i)(?:T|\s+|^)(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))?"
    r"(?:\s*(?<half>[AP])\.?M\.?\b)?(?:\s*(?<zone>[A-Z]{1,4})\b)?"
    r"(?:\s*(?<sign>[+-])(?<zone_hours>\d\d?):?(?<zone_minutes>\d\d)?\b)?"
)
# Hours east of UTC. Mechanical Turk writes Pacific time; names with two meanings are left out.
_ZONES = {"": 0, "Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2}
_ZONES |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4}
_WEEKDAY = r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_NUMERIC_DATE = r"^\d\d?[-/]\d\d?[-/]\d\d(\d\d)?$"  # which may start with the day or the month
_DATE_FORMATS = ("%Y %m %d", "%d %B %Y", "%B %d %Y", "%d %B %y")
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")

_SPREADSHEET_DAYS = (30_000, 80_000)  # 1982 to 2119
_SPREADSHEET_EPOCH = 25_569  # the day that 1970 began


class TimeColumn:
    """Reads one table's times, and accounts for those that it cannot read."""

    def __init__(self, date_format: str | None) -> None:
        self._parser = TimeParser(date_format)
        self._good = self._bad = 0
        self._first_bad = ""

    def read(self, frame: pl.DataFrame, unit: str) -> pl.Series:
        cells = frame["time"]
        times = self._parser.read(cells)
        bad = times.null_count() - cells.null_count()
        if bad and not self._bad:
            first = frame.filter(times.is_null() & cells.is_not_null()).row(0, named=True)
            self._first_bad = f"{first['time'][:40]!r} at {unit} {first[NUMBER]}"
        self._bad += bad
        self._good += times.count()
        if self._bad > max(self._good, 1):
            raise InputError(
                f"most of its times cannot be read, the first {self._first_bad}. Give their form "
                "with --date-format, as in %d/%m/%Y, or leave them out with --column time=."
            )
        return times

    def notes(self) -> list[str]:
        if not self._bad:
            return []
        return [
            f"has unreadable times: {self._bad:,}, the first {self._first_bad}. "
            "Their votes count, without a time."
        ]


class TimeParser:
    """What the first batch of a column shows holds for the rest."""

    def __init__(self, date_format: str | None) -> None:
        self._format = date_format
        self._day_first: bool | None = None
        self._numbers: str | None = None  # "unix", "days", or a format of digits alone

    def read(self, cells: pl.Series) -> pl.Series:
        """The time of each cell; null where it is empty or cannot be read."""
        if self._format:
            try:
                times = _by_format(cells, self._format)
            except pl.exceptions.PolarsError as error:
                raise InputError(f"--date-format cannot be used: {error}") from None
            # It need not spell out the time of day, nor fit the Unix times of other sources.
            readers = [self._read_numbers, self._read_free]
        else:
            times = _NO_TIME.new_from_index(0, len(cells))
            readers = [self._read_numbers, _read_iso, self._read_free]
            if len(cells) and _ISO_START.match(cells[0] or ""):
                readers = [_read_iso, self._read_numbers, self._read_free]
        for reader in readers:
            # Of the readers, only that of numbers takes empty cells.
            takes_all = not cells.has_nulls() or reader == self._read_numbers
            if cells.count() and not times.count() and takes_all:
                times = reader(cells)
            elif times.null_count() > cells.null_count():
                rows = (times.is_null() & cells.is_not_null()).arg_true()
                times = times.cast(pl.Int64).scatter(rows, reader(cells[rows]).cast(pl.Int64))
        return times.cast(UTC_TIME)

    def _read_numbers(self, cells: pl.Series) -> pl.Series:
        numbers = cells.cast(pl.Int64, strict=False)
        if numbers.null_count() > cells.null_count():
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            numbers = numbers.set(~numbers.is_finite(), None)
        least, most = numbers.min(), numbers.max()
        if not isinstance(least, int | float) or not isinstance(most, int | float):
            return numbers.cast(pl.Int64).cast(UTC_TIME)
        self._numbers = self._numbers or _kind_of_number(least, most)
        number = pl.first()
        if self._numbers == "days":
            milliseconds = ((number - _SPREADSHEET_EPOCH) * 86_400).round() * 1000
        elif self._numbers != "unix":
            return _by_format(cells, self._numbers)
        elif numbers.dtype.is_integer() and least >= 0 and most < 2**32:
            return (numbers * 1000).cast(UTC_TIME)
        else:  # seconds, or their thousandths, millionths or billionths
            milliseconds = (
                pl.when(number < 1e11)
                .then(number * 1e3)
                .when(number < 1e14)
                .then(number)
                .when(number < 1e17)
                .then(number / 1e3)
                .otherwise(number / 1e6)
            )
        plausible = pl.when(milliseconds.is_between(0, 2**32 * 1000)).then(milliseconds)
        return numbers.to_frame().select(plausible.cast(pl.Int64).cast(UTC_TIME)).to_series()

    def _read_free(self, cells: pl.Series) -> pl.Series:
        """Any usual date with any usual time of day."""
        clock = cells.str.extract_groups(_CLOCK).struct.unnest()
        dates = cells.str.replace(_CLOCK, " ").str.strip_chars(" ,")
        distinct = dates.unique(maintain_order=True)
        midnights = dates.replace_strict(distinct, self._read_dates(distinct))
        since_midnight = clock.select(_milliseconds_into_utc_day()).to_series()
        return (midnights.cast(pl.Int64) + since_midnight).cast(UTC_TIME)

    def _read_dates(self, dates: pl.Series) -> pl.Series:
        if self._format:
            return _by_format(dates, self._format)
        words = dates.str.replace(_WEEKDAY, "").str.replace_all(r"[\s,./-]+", " ").str.strip_chars()
        day_first, month_first = _by_any(words, _DAY_FIRST), _by_any(words, _MONTH_FIRST)
        two_way = dates.str.contains(_NUMERIC_DATE)  # with dots, the day always comes first
        if self._day_first is None and (two_way & day_first.ne_missing(month_first)).any():
            as_days = (two_way & day_first.is_not_null()).sum()
            as_months = (two_way & month_first.is_not_null()).sum()
            if as_days == as_months:
                example = dates.filter(two_way & day_first.ne_missing(month_first))[0]
                raise InputError(
                    f"its dates, such as {example}, may start with the day or with the month. Say "
                    "which with --date-format, as in %d/%m/%Y or %m/%d/%Y."
                )
            self._day_first = as_days > as_months
        if self._day_first is False:
            day_first = month_first.zip_with(two_way, day_first)
        return day_first.fill_null(_by_any(words, _DATE_FORMATS))


def _kind_of_number(least: float, most: float) -> str:
    if _SPREADSHEET_DAYS[0] <= least and most <= _SPREADSHEET_DAYS[1]:
        return "days"
    for scale, digits in ((1e4, "%Y%m%d"), (1e10, "%Y%m%d%H%M%S")):
        if least >= 1990 * scale and most < 2100 * scale:
            return digits
    return "unix"


def _by_format(cells: pl.Series, date_format: str) -> pl.Series:
    return cells.str.to_datetime(
        date_format, time_unit="ms", time_zone="UTC", strict=False, cache=False
    )


def _by_any(dates: pl.Series, formats: tuple[str, ...]) -> pl.Series:
    # %Y would take the 26 of "1 3 26" for the year 26.
    tries = pl.DataFrame({each: _by_format(dates, each) for each in formats})
    return tries.select(pl.coalesce(pl.when(pl.all().dt.year() >= 1970).then(pl.all()))).to_series()


def _read_iso(cells: pl.Series) -> pl.Series:
    """The quick way for the forms that programs write."""
    start = _ISO_START.match(cells[0])
    if not start:
        return _NO_TIME.new_from_index(0, len(cells))
    # polars is quickest with a format of fixed width.
    zone = {None: "", "Z": "Z"}.get(start["zone"], "%#z")
    fraction = "%.f" if start["fraction"] else ""
    return _by_format(cells, f"%Y-%m-%d{start['gap']}%H:%M:%S{fraction}{zone}")


def _milliseconds_into_utc_day() -> pl.Expr:
    def number(name: str) -> pl.Expr:
        digits = pl.col(name).str.replace(",", ".", literal=True)
        return digits.cast(pl.Float64, strict=False).fill_null(0)

    half = pl.col("half").str.to_uppercase()
    hour = pl.when(half.is_null()).then(number("hour"))
    hour_of_day = hour.otherwise(number("hour") % 12 + 12 * (half == "P"))
    zone = pl.col("zone").fill_null("").str.to_uppercase().replace_strict(_ZONES, default=None)
    offset = number("zone_hours") * 60 + number("zone_minutes")
    east = zone * 60 + pl.when(pl.col("sign") == "-").then(-offset).otherwise(offset)
    seconds = (hour_of_day * 60 + number("minute") - east) * 60 + number("second")
    on_a_clock = (number("hour") <= 24) & (number("minute") < 60) & (number("second") < 61)
    return pl.when(on_a_clock).then(seconds * 1000).round().cast(pl.Int64)
