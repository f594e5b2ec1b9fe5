"""Small SNP and gene panels that tell classes apart, with an accuracy you can trust.

A function per command is here; scikit-learn classes are in `snpselect.estimators`.
"""

from importlib import import_module
from typing import Any

from snpselect.core.messages import SnpselectError as SnpselectError
from snpselect.core.version import VERSION

__version__ = VERSION


# The command line imports this package too, and can't wait for numpy to print its help.
def __getattr__(name: str) -> Any:
    public = import_module("snpselect.api").PUBLIC
    if name == "__all__":
        return sorted([*public, "SnpselectError"])
    if name in public:
        return public[name]
    raise AttributeError(f"module 'snpselect' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")
