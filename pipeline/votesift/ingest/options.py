"""What a user can say about logs that do not explain themselves."""

import re
from dataclasses import dataclass

from votesift.errors import SettingsError

ROLES = (
    *("workunit", "host", "result", "verdict", "status", "time"),
    *("user", "team", "app", "app_version", "platform", "os", "cpu", "gpu"),
    *("cpu_vendor", "gpu_driver", "app_version_id", "hr_class", "quorum", "estimated_work"),
    *("sent", "deadline", "cpu_time", "elapsed_time", "exit_status", "granted_credit"),
)


@dataclass(frozen=True)
class ReadOptions:
    """How to read plain tables. What BOINC wrote needs none of it but `same_project`."""

    columns: tuple[str, ...] = ()  # each like "host=Worker ID"; "time=" leaves a role out
    encoding: str = "utf-8"
    separator: str | None = None
    date_format: str | None = None  # in strftime's notation
    same_project: bool = False  # do not check that all logs are of one project

    def __post_init__(self) -> None:
        for column in self.columns:
            role, equals, _ = column.partition("=")
            if role not in ROLES or not equals:
                raise SettingsError(
                    f"--column takes ROLE=NAME, not {column!r}. The roles are {', '.join(ROLES)}."
                )
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise SettingsError(
                f"--encoding {self.encoding} is unknown. Usual ones are cp1252 and utf-16."
            ) from None
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator and (len(self.separator.encode()) > 1 or self.separator in '"\r\n'):
            raise SettingsError("--separator takes one ASCII character, or the word tab.")

    def named_columns(self) -> dict[str, tuple[str, ...]]:
        """The columns that the user gave each role. A role that is left out has none."""
        named: dict[str, tuple[str, ...]] = {}
        for role, _, name in (column.partition("=") for column in self.columns):
            named[role] = named.get(role, ()) + ((name,) if name else ())
        return named


DEFAULTS = ReadOptions()


def in_python(message: str) -> str:
    """A message with the options spelled as the library takes them."""
    message = re.sub(r"--column (\w+=\w*)", r'ReadOptions(columns=("\1",))', message)
    message = message.replace("--column", "ReadOptions.columns")
    return message.replace("--date-format", "ReadOptions.date_format")
