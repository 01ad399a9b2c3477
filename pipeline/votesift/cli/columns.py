"""Small tables for the terminal."""

from collections.abc import Sequence

from votesift.cli.terminal import say


def say_columns(*rows: Sequence[object]) -> None:
    """Print rows with their first column to the left and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for label, *values in cells:
        say(
            "  ".join(
                ["", label.ljust(first), *map(str.rjust, values, widths, strict=False)]
            ).rstrip()
        )
