"""Calling a C library that a damaged file can crash, or send round in circles."""

import faulthandler
import os
import pickle
import resource
import signal
import warnings
from collections.abc import Callable
from typing import NoReturn

_STDERR = 2


class CrashError(Exception):
    """The call crashed, or used up its time."""


def isolated[Outcome](function: Callable[[], Outcome], cpu_seconds: float) -> Outcome:
    """`function()`, in a forked process. What it returns or raises must pickle.

    The limit is on the processor's time, so that a slow disk or a busy machine can't reach it.
    """
    reader, writer = os.pipe()
    # Python warns of any fork beside threads. The child waits on none of ours.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if not child:
        os.close(reader)
        _answer(function, cpu_seconds, writer)
    os.close(writer)
    answer = None
    try:
        with os.fdopen(reader, "rb") as stream:
            answer = pickle.load(stream)
    except EOFError, pickle.UnpicklingError:
        pass  # The child's status says why.
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if answer is None and code == -signal.SIGKILL:  # As the kernel does when memory runs out.
        raise MemoryError
    if answer is None:
        raise CrashError(
            "reading it never ends" if code == -signal.SIGPROF else "reading it crashes"
        )
    if isinstance(answer, Exception):
        raise answer
    outcome: Outcome = answer[0]
    return outcome


def _answer(function: Callable[[], object], cpu_seconds: float, writer: int) -> NoReturn:
    """Send the outcome in a list, or else the error."""
    try:
        # A crash here is expected, and leaves neither a report nor a core file.
        faulthandler.disable()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        try:
            answer: object = [function()]
        except Exception as error:
            answer = error
        signal.setitimer(signal.ITIMER_PROF, 0)
        with os.fdopen(writer, "wb") as stream:
            pickle.dump(answer, stream, pickle.HIGHEST_PROTOCOL)
    finally:
        os._exit(0)
