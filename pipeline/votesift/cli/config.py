"""A command's options from a TOML file."""

from pathlib import Path
from typing import Annotated
lazy import difflib
lazy import tomllib

import typer

from votesift.errors import SettingsError

_PATHS = ("inputs", "out", "store", "metrics")


def _load(context: typer.Context, path: Path | None) -> None:
    """Make the file's values the command's defaults, so that the command line overrides them."""
    if path is None:
        return

    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"Cannot read the settings in {path}: {error}") from None

    known = {it.opts[0].removeprefix("--"): it for it in context.command.params if not it.is_eager}
    context.default_map = {}
    for key, value in document.items():
        if (parameter := known.get(key.replace("_", "-"))) is None:
            close = difflib.get_close_matches(key, known, 1)
            hint = f"Did you mean {close[0]}?" if close else f"Settings are: {', '.join(known)}."
            raise SettingsError(f"{path} has an unknown setting, {key}. {hint}")
        many = parameter.multiple or parameter.nargs != 1
        values = value if many and isinstance(value, list) else [value]
        is_flag = getattr(parameter, "is_flag", False)
        if any(isinstance(it, list | dict) or isinstance(it, bool) != is_flag for it in values):
            wanted = "true or false" if is_flag else "a list of texts" if many else "a single value"
            raise SettingsError(f"In {path}, {key} must be {wanted}.")
        texts = [_beside(path, str(it)) if key in _PATHS else str(it) for it in values]
        context.default_map[str(parameter.name)] = texts if many else texts[0]


def _beside(config: Path, place: str) -> str:
    """A scheduler starts a command in any folder, so paths count from the file that names them."""
    return (
        place if place == "-" or "://" in place else str(config.parent / Path(place).expanduser())
    )


Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        callback=_load,
        is_eager=True,
        help="A TOML file with any of these options, and 'inputs'.",
    ),
]
