"""Printing for programs."""

import json

lazy import msgspec

from votesift.cli.terminal import say


def say_json(document: object) -> None:
    """Print JSON in ASCII, which is exact in any locale and cannot steer a terminal."""
    say(json.dumps(msgspec.to_builtins(document), indent=2))
