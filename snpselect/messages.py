"""The two ways in which the library speaks to its user: errors and notices."""

import difflib
import logging
from collections.abc import Iterable
from itertools import islice

log = logging.getLogger("snpselect")


class SnpselectError(ValueError):
    """A problem that the user can correct; shown without a traceback."""


def notice(message: str) -> None:
    """Say how the input was understood."""
    log.info(message)


def warn(message: str) -> None:
    """Say something that bears on how far a result can be trusted."""
    log.warning(message)


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted."""
    first = [repr(str(name)[:60]) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them."""
    known = list(choices)
    if close := difflib.get_close_matches(word, known, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listing(known, 30)}." if known else "There are none to choose from."
