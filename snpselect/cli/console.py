"""What a command prints."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from snpselect.messages import Caveat, log
from snpselect.report.terminal import Display, Notices, printable, show
from snpselect.settings.context import Progress

if TYPE_CHECKING:
    from snpselect.pipeline.perform import Outcome


class Console:
    def __init__(self, quiet: bool) -> None:
        self.quiet, self.notices = quiet, Notices()
        self.progress = Progress() if quiet else Display(self.notices)

    def say(self, summary: Iterable[Any]) -> None:
        if not self.quiet:
            parts = [str(part) if isinstance(part, Caveat) else part for part in summary]
            if _one_screen():
                shown = {printable(part) for part in parts if isinstance(part, str)}
                self.notices.held = [line for line in self.notices.held if line not in shown]
            self.notices.release_held()
            show(parts)
            self.notices.released = False

    def tell(self, outcome: "Outcome", *heading: str) -> None:
        from snpselect.report.summaries import summarise

        if not self.quiet:
            records = {path.with_name(path.name + ".json") for path in outcome.written}
            extras = [result for result in outcome.extras.values() if result.kind != "history"]
            parts = [part for made in (outcome.made, *extras) for part in summarise(made)]
            self.say(
                [
                    *heading,
                    *(part for at, part in enumerate(parts) if part not in parts[at + 1 :]),
                    "Wrote "
                    + ", ".join(str(path) for path in outcome.written if path not in records),
                ]
            )


def _one_screen() -> bool:
    """Then a caveat is printed once, with its result, and not on standard error as well."""
    try:
        return os.path.sameopenfile(sys.stdout.fileno(), sys.stderr.fileno())
    except (OSError, ValueError):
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


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ImportError(name)


def keep_pandas_out() -> None:
    """pyarrow imports pandas at first use, just to know its types: a third of a short command."""
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(_NoPandas)
