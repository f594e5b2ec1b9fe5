"""`init`: the sample data, configs and examples that ship with the package."""

import shlex
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from snpselect.core.messages import SnpselectError
from snpselect.core.settings.execution import QuietSettings
from snpselect.report.console import Console
from snpselect.runtime.command import File, Options, Utility

_FOLDERS = ("configs", "sample_data", "examples")


def init(folder: File) -> list[Path]:
    """Copy the sample data, configs and examples into `folder`."""
    from snpselect.io.files import check_outputs, writing

    package = Path(__file__).parents[1]
    # A wheel carries them inside the package; a checkout has them beside it.
    root = package / "starter" if (package / "starter").is_dir() else package.parent
    copies = {
        Path(folder, name, path.name): path
        for name in _FOLDERS
        for path in sorted((root / name).iterdir())
        if path.is_file()
    }
    for target, source in copies.items():
        if target.is_file() and target.read_bytes() != source.read_bytes():
            raise SnpselectError(f"{target} is there already, and differs. Choose another folder.")
    check_outputs(copies, [])
    with writing() as outputs:
        for target, source in copies.items():
            shutil.copyfile(source, outputs.draft(target))
    return list(copies)


class Init(Utility):
    """Copy the sample data, starter configs and batch examples into DIR.

    \b
    Example:
      snpselect init study && snpselect run study/configs/panel.yaml
    """

    argument = "DIR"
    flags = (("Running", QuietSettings),)

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {"init": init}

    def main(self, path: Path, options: Options, console: Console) -> None:
        copied = init(path)
        first = shlex.quote(str(path / "configs" / "panel.yaml"))
        console.say([f"Wrote {len(copied)} files in {path}. Try: snpselect run {first}"])
