"""A command as a Python function, on objects in memory."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import Parameter, Signature
from typing import Any, TypeVar

from snpselect.catalogue import COMMANDS
from snpselect.core.context import Context
from snpselect.core.messages import SnpselectError
from snpselect.core.selection import Selection
from snpselect.core.settings.base import Settings
from snpselect.core.settings.execution import ExecutionSettings
from snpselect.core.settings.steps import MARKER_LIST_FIELDS
from snpselect.runtime.command import Analysis, Inputs, Options, Step
from snpselect.runtime.options import take
from snpselect.runtime.session import session

Chosen = TypeVar("Chosen", bound=Settings)


@contextmanager
def calling(
    model: type[Chosen], settings: Chosen | None, options: Options
) -> Iterator[tuple[Chosen, Context]]:
    """The settings, with the keywords over them, and a context to work in."""
    execution = ExecutionSettings.parse(take(options, ExecutionSettings.model_fields))
    parsed = model.parse((settings.given() if settings else {}) | options)
    with session(execution) as context:
        yield parsed, context


def api_function(command: Analysis) -> Callable[..., Any]:
    signature = _signature(command)

    def function(*arguments: Any, **keywords: Any) -> Any:
        given = signature.bind(*arguments, **keywords).arguments
        options = dict(given.get("options", {}))
        run = options.pop("run", None) if command.by_run or isinstance(command, Step) else None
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
    sources = given.get("sources") or list(filter(None, [given.get("source")]))
    if not sources and command.sources in ("one", "many"):
        raise SnpselectError(f"{command.name} needs at least one selection.")
    by_name = sources if isinstance(sources, Mapping) else dict(enumerate(sources, 1))
    fields = set(MARKER_LIST_FIELDS) & command.settings.model_fields.keys()
    lists = take(options, sorted(key for key in fields if isinstance(options.get(key), Selection)))
    names = list(map(str, by_name))
    return Inputs(given.get("data"), list(by_name.values()), names, lists, given.get("model"))
