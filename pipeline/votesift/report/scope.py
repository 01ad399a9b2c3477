"""How a run's settings depart from an audit of the whole log by the defaults."""

import shlex
from datetime import timedelta

import msgspec

from votesift.aggregate import Selection
from votesift.report.phrases import short
from votesift.tables.findings import DetectSettings
from votesift.tables.runs import FlatSettings

_DEFAULTS = vars(Selection()) | msgspec.structs.asdict(DetectSettings())


def unusual_settings(settings: FlatSettings, store: str | None) -> str | None:
    """A warning for whoever reads findings without having just typed their settings."""
    flags = [
        f"--{name} {_as_typed(name, value)}"
        for name, default in _DEFAULTS.items()
        if (value := settings.get(name, default)) != default
    ]
    if not flags:
        return None
    return (
        f"This goes by the store's latest settings: {' '.join(flags)}. For the whole log and the "
        f"defaults, first run: votesift run --store {shlex.quote(store or 'STORE')} --out audit"
    )


def _as_typed(name: str, value: object) -> str:
    if name != "window":
        return shlex.quote(short(str(value)))
    hours = msgspec.convert(value, timedelta) / timedelta(hours=1)
    return f"{hours:g}h" if hours % 24 else f"{hours / 24:g}d"
