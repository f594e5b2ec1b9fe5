"""Keeping one TLS connection's end from being taken for another's.

With OpenSSL 3.4 or later, Python leaves a closed connection's "broken pipe" in the thread's queue
of errors, and reports it again for the next socket that has nothing to read. Dask serves all its
sockets from one thread, so a worker that left would cut the client off from the scheduler.
"""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def _clearing_errors() -> Iterator[None]:
    try:
        yield
    except ssl.SSLError:  # Python clears these itself.
        raise
    except OSError:
        # No call just empties the queue, but this one does as it fails.
        with suppress(ssl.SSLError):
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("no-such-cipher")
        raise


class _Socket(ssl.SSLSocket):
    def read(self, *arguments: Any, **options: Any) -> Any:
        with _clearing_errors():
            return super().read(*arguments, **options)

    def send(self, *arguments: Any, **options: Any) -> int:
        with _clearing_errors():
            return super().send(*arguments, **options)

    def do_handshake(self, *arguments: Any, **options: Any) -> None:
        with _clearing_errors():
            super().do_handshake(*arguments, **options)


def keep_tls_errors_apart() -> None:
    """For this process's sockets from now on, unless something else has chosen their class."""
    if ssl.SSLContext.sslsocket_class is ssl.SSLSocket:
        ssl.SSLContext.sslsocket_class = _Socket
