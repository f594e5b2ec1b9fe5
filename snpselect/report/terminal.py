"""Summaries on standard output; notices and progress on standard error."""

import logging
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TextIO

from snpselect.core.context import Progress
from snpselect.core.messages import Caveat

_FIRST_LINE_SECONDS = 2.0
_LONGEST_SILENCE = 60.0
_BAR_AFTER_SECONDS = 0.5
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_LOG_WIDTH = 200


def printable(text: str) -> str:
    """Names from a user's file can't drive the terminal."""
    return _CONTROL.sub("?", text)


def show(summary: Iterable[Any], stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    for part in summary:
        if isinstance(part, str | Caveat):
            print(printable(str(part)), file=stream, flush=True)
            continue
        from rich import box
        from rich.console import Console
        from rich.table import Table
        from rich.text import Text

        table = Table(box=box.SIMPLE_HEAD if stream.isatty() else None, show_edge=False)
        for at, name in enumerate(part.header):
            table.add_column(
                Text(printable(name)), justify="right" if at else "left", overflow="fold"
            )
        for row in part.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        Console(
            file=stream,
            force_terminal=stream.isatty(),
            width=None if stream.isatty() else _LOG_WIDTH,
        ).print(table)


class Notices(logging.Handler):
    """Shows each message once. They are held until work is under way, so an error stands alone."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()
        self.held: list[str] = []
        self.released = False

    def emit(self, record: logging.LogRecord) -> None:
        line = (
            f"{'Warning' if record.levelno >= logging.WARNING else 'Note'}: "
            f"{printable(record.getMessage())}"
        )
        if line not in self.seen:
            self.seen.add(line)
            self.held.append(line)
        if self.released:
            self.release_held()

    def release_held(self) -> None:
        self.released = True
        while self.held:
            print(self.held.pop(0), file=sys.stderr, flush=True)


class Display(Progress):
    """A bar on a terminal; elsewhere timestamped lines, ever further apart, with an estimate."""

    def __init__(self, notices: Notices) -> None:
        self.notices = notices
        self.done = 0.0
        self.lock = threading.Lock()

    def advance(self, amount: float) -> None:
        with self.lock:
            self.done += amount

    @contextmanager
    def track(self, description: str, total: float) -> Iterator[None]:
        self.done = 0.0
        finished = threading.Event()
        watcher = threading.Thread(
            target=self._bar if sys.stderr.isatty() else self._lines,
            args=(description, total, finished),
            daemon=True,
        )
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()

    def _bar(self, description: str, total: float, finished: threading.Event) -> None:
        if finished.wait(_BAR_AFTER_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        self.notices.release_held()
        columns = (*progress.Progress.get_default_columns(), progress.TimeElapsedColumn())
        with progress.Progress(
            *columns, console=Console(stderr=True), transient=True, auto_refresh=False
        ) as bars:
            bar = bars.add_task(description, total=total or None)
            while not finished.wait(0.2):
                bars.update(bar, completed=self.done, refresh=True)

    def _lines(self, description: str, total: float, finished: threading.Event) -> None:
        started = time.monotonic()
        pause = _FIRST_LINE_SECONDS
        # The rate is taken from once work is under way: before that lie compiling and resuming.
        finished.wait(pause / 2)
        since = time.monotonic()
        done_then = self.done
        while not finished.wait(pause):
            self.notices.release_held()
            now = time.monotonic()
            done = self.done
            line = (
                f"{time.strftime('%Y-%m-%d %H:%M:%S')} {description}: "
                f"{timedelta(seconds=round(now - started))} elapsed"
            )
            if total:
                line += f", {min(done / total, 1):.0%} done"
            if total and done > done_then:
                left = max(total - done, 0) * (now - since) / (done - done_then)
                line += f", about {timedelta(seconds=round(left))} left"
                pause = min(2 * pause, _LONGEST_SILENCE)
            else:
                pause = min(1.25 * pause, _LONGEST_SILENCE)
            if not done_then:
                since = now
                done_then = done
            print(line, file=sys.stderr, flush=True)
