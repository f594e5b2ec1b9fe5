"""Small SNP and gene panels that tell classes apart, with an accuracy you can trust.

A function per command, in `snpselect.api` and here; scikit-learn classes in
`snpselect.estimators`.
"""

from typing import TYPE_CHECKING

from snpselect.messages import SnpselectError as SnpselectError
from snpselect.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from snpselect.api import *  # noqa: F403
else:
    # The command line imports this package too, and can't wait for numpy to print its help.
    def __getattr__(name: str) -> object:
        from importlib import import_module

        api = import_module("snpselect.api")
        if name == "__all__":
            return [*api.__all__, "SnpselectError"]
        if name in api.__all__:
            return getattr(api, name)
        raise AttributeError(f"module 'snpselect' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __getattr__("__all__")
