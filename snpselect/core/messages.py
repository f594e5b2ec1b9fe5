"""How the library speaks to its user: errors, notices, and caveats that stay with a result."""

import difflib
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any, NamedTuple

log = logging.getLogger("snpselect")


class SnpselectError(ValueError):
    """A problem that the user can correct; shown without a traceback."""


class Caveat(NamedTuple):
    """Something that qualifies a result, and is stored with it."""

    # `warning` if the result may be wrong for it, or else `note`.
    level: str
    text: str

    def __str__(self) -> str:
        return f"{self.level.capitalize()}: {self.text}"


class Caveats(set[Caveat]):
    def ordered(self) -> tuple[Caveat, ...]:
        """Warnings first, and the same whichever thread spoke first."""
        return tuple(sorted(self, key=lambda caveat: (caveat.level != "warning", caveat.text)))


_collected: ContextVar[Caveats | None] = ContextVar("caveats", default=None)
_unheard: ContextVar[bool] = ContextVar("unheard", default=False)


@contextmanager
def unheard() -> Iterator[None]:
    """Drop the remarks and warnings of work whose caller says what matters in its own words."""
    token = _unheard.set(True)
    try:
        yield
    finally:
        _unheard.reset(token)


@contextmanager
def collecting(inherited: Iterable[Caveat] = ()) -> Iterator[Caveats]:
    """Gather every remark and warning made meanwhile, for the result that is being made."""
    caveats = Caveats(inherited)
    token = _collected.set(caveats)
    try:
        yield caveats
    finally:
        _collected.reset(token)


def is_heard() -> bool:
    return not _unheard.get()


def pass_on(caveats: Iterable[Caveat]) -> None:
    """Give the result that is being made some caveats that have been said already."""
    if (collected := _collected.get()) is not None:
        collected.update(caveats)


def caveats_to_json(caveats: Iterable[Caveat]) -> list[dict[str, str]]:
    return [caveat._asdict() for caveat in caveats]


def caveats_from_json(record: dict[str, Any]) -> tuple[Caveat, ...]:
    stored = record.get("caveats", ())
    return tuple(Caveat(str(each["level"]), str(each["text"])) for each in stored)


def notice(message: str) -> None:
    """Say how the input was understood, or how the work is going."""
    log.info(message)


def alert(message: str) -> None:
    """Warn of trouble with the machine or the cluster, which changes no result."""
    log.warning(message)


def remark(message: str) -> None:
    """Say something that whoever reads the result needs to know."""
    _state(Caveat("note", message), logging.INFO)


def warn(message: str) -> None:
    """Say something that bears on how far a result can be trusted."""
    _state(Caveat("warning", message), logging.WARNING)


def _state(caveat: Caveat, level: int) -> None:
    if _unheard.get():
        return
    if (caveats := _collected.get()) is not None:
        caveats.add(caveat)
    log.log(level, caveat.text)


def listing(names: Iterable[object], most: int = 5) -> str:
    """The first few names, quoted."""
    first = [repr(str(name)[:60]) for name in islice(names, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def counted(number: int, noun: str) -> str:
    if noun.endswith("locus"):
        plural = noun.removesuffix("us") + "i"
    else:
        plural = noun + ("es" if noun.endswith(("s", "ch")) else "s")
    return f"{number:,} {noun if number == 1 else plural}"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them."""
    known = list(choices)
    if close := difflib.get_close_matches(word, known, 1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {listing(known, 30)}." if known else "There are none to choose from."


def by_number(name: str) -> str:
    """A key for sorting names, under which week 2 comes before week 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
