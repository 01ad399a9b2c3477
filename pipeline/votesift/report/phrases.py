"""Numbers, times and names as a person reads them."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

_MOST_NAMES = 8
_LABEL = 8  # characters


def short(text: str, longest: int = 48) -> str:
    """Text from a log, cut to a length, with whatever is invisible in it spelled out."""
    kept = text if len(text) <= longest else f"{text[: longest - 1]}…"
    if kept.isprintable():
        return kept
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in kept)


def told_apart(names: Sequence[str], longest: int = _LABEL) -> list[str]:
    """Short labels. Each keeps the part in which the names differ, and none stands for two."""
    long = sorted({name for name in names if len(name) > longest})
    head = (
        next((at for at, (a, b) in enumerate(zip(long[0], long[-1], strict=False)) if a != b), 0)
        if long
        else 0
    )
    labels = {name: name for name in names}
    for name in long:
        rest = name[min(head, len(name) - longest + 1) :]
        labels[name] = short(rest if rest == name else f"…{rest}", longest)
    counts = Counter(labels.values())
    numbered = {name: f" ({at})" for at, name in enumerate(long, 1) if counts[labels[name]] > 1}
    return [short(labels[name], 10 * longest) + numbered.get(name, "") for name in names]


def capitalised(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def sentence(phrase: str) -> str:
    """A phrase with a capital and a full stop."""
    return f"{capitalised(short(phrase, 600)).removesuffix('.')}."


def some_of(names: Sequence[str]) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(told_apart(names[:_MOST_NAMES], 64))
    rest = len(names) - _MOST_NAMES
    return f"{shown} and {rest:,} more" if rest > 0 else shown


def counted(number: int, noun: str) -> str:
    """`1 host`, `1,200 hosts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def share(part: float, whole: float = 1) -> str:
    """A percentage that is rounded neither to nothing nor to all."""
    fraction = part / whole if whole else 0.0
    if 0 < fraction < 0.001:
        return "under 0.1%"
    if 0.999 < fraction < 1:
        return "over 99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 0.1 or 0.99 < fraction < 1 else f"{fraction:.0%}"


def chance(probability: float) -> str:
    """A fitted probability, which is never shown as certain."""
    if probability > 0.999:
        return ">99.9%"
    return "<0.1%" if probability < 0.001 else share(probability)


def roughly(expectation: float) -> str:
    """An expected count, with no more digits than it deserves."""
    if expectation < 0.01:
        return "under 0.01"
    return f"{expectation:,.0f}" if expectation >= 10 else f"{expectation:.2g}"


def odds(log10_odds: float) -> str:
    """Evidence as odds."""
    if log10_odds < 0.5:
        return "no better than even"
    if log10_odds >= 9:
        return "over a billion to 1"
    return f"about {float(f'{10**log10_odds:.1g}'):,.0f} to 1"


def period(start: datetime | None, end: datetime | None) -> str | None:
    """The days from one time to another, if both are known."""
    if start is None or end is None:
        return None
    return " to ".join(dict.fromkeys([f"{start:%Y-%m-%d}", f"{end:%Y-%m-%d}"]))
