"""A command as a Python function, on objects in memory."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter, Signature
from os import PathLike
from pathlib import Path
from typing import Any

from snpselect.catalogue import COMMANDS
from snpselect.core.context import Context
from snpselect.core.dataset import Dataset
from snpselect.core.messages import SnpselectError
from snpselect.core.selection import Selection
from snpselect.core.settings.base import Settings
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.steps import SELECTION_FIELDS
from snpselect.models.model import Model
from snpselect.runtime.command import Analysis, Inputs, Options
from snpselect.runtime.options import take
from snpselect.runtime.session import session


@contextmanager
def calling[Chosen: Settings](
    model: type[Chosen], settings: Chosen | None, options: Options
) -> Iterator[tuple[Chosen, Context]]:
    """The settings, with the keywords over them, and a context to work in."""
    execution = ExecutionSettings.parse(take(options, ExecutionSettings.model_fields))
    parsed = model.parse((settings.given() if settings else {}) | options)
    with session(execution) as context:
        yield parsed, context


def paths_of(given: object) -> list[Path]:
    """A path, or a list of them."""
    listed: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not listed or not all(isinstance(each, str | PathLike) for each in listed):
        raise SnpselectError(
            "give a file's path, or a list. For data in memory, use `dataset` or `save`."
        )
    return list(map(Path, listed))


def api_function(command: Analysis) -> Callable[..., Any]:
    signature = _signature(command)

    def function(*arguments: Any, **keywords: Any) -> Any:
        # Settings may come straight after the last input that is given.
        if arguments and isinstance(arguments[-1], Settings) and "settings" not in keywords:
            keywords["settings"] = arguments[-1]
            arguments = arguments[:-1]
        given = signature.bind(*arguments, **keywords).arguments
        options = dict(given.get("options", {}))
        run = options.pop("run", None) if command.by_run else None
        inputs = _inputs(command, given, options)
        with calling(command.settings, given.get("settings"), options) as (settings, context):
            inputs, context = command.for_run(run, inputs, context)
            return command.compute(inputs, settings, context)

    function.__name__ = function.__qualname__ = command.name
    function.__module__ = "snpselect.api"
    function.__doc__ = f"{COMMANDS.notes[command.name]} Keywords are its flags, with underscores."
    function.__signature__ = signature  # type: ignore[attr-defined]
    return function


def _signature(command: Analysis) -> Signature:
    plain = Parameter.POSITIONAL_OR_KEYWORD
    parameters = [Parameter("data", plain)] if command.reads_data else []
    starred = command.sources == "many" and not command.reads_data
    if command.sources == "many":
        parameters.append(Parameter("sources", Parameter.VAR_POSITIONAL if starred else plain))
    elif command.sources != "none":
        default = None if command.sources == "optional" else Parameter.empty
        parameters.append(Parameter("source", plain, default=default))
    if command.takes_model:
        parameters.append(Parameter("model", plain))
    settings = Parameter("settings", Parameter.KEYWORD_ONLY if starred else plain, default=None)
    return Signature([*parameters, settings, Parameter("options", Parameter.VAR_KEYWORD)])


def _inputs(command: Analysis, given: dict[str, Any], options: Options) -> Inputs:
    """Takes any Selection that is given for a list of markers out of `options`."""
    sources = given["sources"] if "sources" in given else [given.get("source")]
    if not isinstance(sources, Mapping):
        listed = sources if isinstance(sources, list | tuple) else [sources]
        sources = dict(enumerate((each for each in listed if each is not None), 1))
    if not sources and command.sources in ("one", "many"):
        raise SnpselectError(f"{command.name} needs at least one selection.")
    for source in sources.values():
        _require(command, source, Selection, "`marker_list` or `load`")
    if command.reads_data:
        _require(command, given["data"], Dataset, "`dataset` or `read`")
        if given["data"].parts and not command.takes_model:
            raise SnpselectError(
                f"{given['data'].name} were read for a model, so only a command with a "
                "model takes them."
            )
    if command.takes_model:
        _require(command, given["model"], Model, "`fit` or `load`")
    fields = set(SELECTION_FIELDS) & command.settings.model_fields.keys()
    lists = take(options, sorted(key for key in fields if isinstance(options.get(key), Selection)))
    names = list(map(str, sources))
    return Inputs(given.get("data"), list(sources.values()), names, lists, given.get("model"))


def _require(command: Analysis, given: object, wanted: type, makers: str) -> None:
    if not isinstance(given, wanted):
        raise SnpselectError(
            f"{command.name} needs a {wanted.__name__}, and was given a {type(given).__name__}. "
            f"Make one with {makers}."
        )
