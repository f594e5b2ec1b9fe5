"""What a command prints."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from snpselect.core.context import Progress
from snpselect.core.messages import Caveat, log
from snpselect.report.terminal import Display, Notices, printable, show


class Console:
    def __init__(self, quiet: bool) -> None:
        self.quiet = quiet
        self.notices = Notices()

    @property
    def progress(self) -> Progress:
        return Progress() if self.quiet else Display(self.notices)

    def say(self, summary: Iterable[Any]) -> None:
        if not self.quiet:
            parts = list(summary)
            if _one_screen():
                shown = {printable(str(part)) for part in parts if isinstance(part, Caveat)}
                self.notices.held = [line for line in self.notices.held if line not in shown]
            self.notices.release_held()
            show(parts)
            self.notices.released = False


def _one_screen() -> bool:
    """Then a caveat is printed once, with its result, and not on standard error as well."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except OSError, ValueError:
        return False


@contextmanager
def console(quiet: bool = False) -> Iterator[Console]:
    own = Console(quiet)
    log.setLevel(logging.INFO)
    log.addHandler(own.notices)
    # With nowhere to keep its font cache, matplotlib copes, but says so at length.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        yield own
    finally:
        log.removeHandler(own.notices)
