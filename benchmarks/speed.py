"""Time votesift beside its baselines, and print the figures as Markdown tables.

Example: python benchmarks/speed.py audit archives --scale 0.1
"""

import argparse
import platform
import sys
from importlib import metadata
from pathlib import Path

from measure import CORES, CommandError, Table
from parts import audits, commands, formats, nightly, shapes
from workbench import Workbench

PARTS = {
    "audit": audits.beside_a_peer,
    "growth": audits.ten_times_the_votes,
    "project": audits.whole_project,
    "archives": formats.archives,
    "database": formats.database_forms,
    "tables": formats.plain_tables,
    "startup": commands.startup,
    "compilation": commands.compilation,
    "commands": commands.every_command,
    "shapes": shapes.awkward_shapes,
    "rings": shapes.many_rings,
    "nightly": nightly.one_more_day,
    "window": nightly.window,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of: {', '.join(PARTS)}.")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="Shrink each log to this share, to try things out."
    )
    parser.add_argument(
        "--csv",
        action="append",
        default=[],
        metavar="NAME=FILE",
        help="Use a ready log for votes-1m, votes-10m or votes-100m. May be repeated.",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(__file__).with_name(".work"),
        help="Where the logs and crowd-kit are kept from one time to the next.",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}; the parts are {', '.join(PARTS)}")
    ready = (text.partition("=") for text in arguments.csv)
    arguments.csv = {name: Path(file).resolve() for name, _, file in ready}
    for name, file in arguments.csv.items():
        if name not in ("votes-1m", "votes-10m", "votes-100m") or not file.is_file():
            parser.error(f"--csv {name}={file} is not like votes-10m=FILE, with a file that exists")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    libraries = ", ".join(f"{it} {metadata.version(it)}" for it in ("votesift", "polars", "numba"))
    print(f"{libraries}, Python {platform.python_version()}, {CORES} cores ({platform.machine()}).")
    if arguments.scale != 1:
        print(
            f"Logs have {arguments.scale:g} of their stated size, so ignore what is said to hold."
        )
    failed = False
    with Workbench(arguments.work.resolve(), arguments.scale, arguments.csv) as bench:
        for name in arguments.parts or PARTS:
            table = Table()
            print(f"\n### `{name}`: {PARTS[name].__doc__.splitlines()[0]}\n", flush=True)
            try:
                PARTS[name](bench, table)
            except CommandError as error:
                print(error, file=sys.stderr)
                table.note("This part failed before its end.")
                failed = True
            print(table, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
