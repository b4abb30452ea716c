"""One flag for each data set option, shared by the commands that read data."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from typing import Annotated, Any

import typer

from chemobench.data.options import ReadOptions


def flag_for(option: str) -> str:
    return "--role" if option == "roles" else "--" + option.replace("_", "-")


def _parameter(option: Field) -> inspect.Parameter:
    kind: Any = {tuple: list[str] | None, bool: bool}.get(type(option.default), str | None)
    flag = typer.Option(
        flag_for(option.name),
        help=option.metadata["help"],
        metavar=option.metadata["metavar"] or None,
        show_default=False,
        rich_help_panel="Data",
    )
    return inspect.Parameter(
        f"data_{option.name}",
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, flag],
    )


def with_data_flags(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags to a command, and pass in those that were given as its `data_options`."""

    @wraps(command)
    def flagged(*args: Any, **kwargs: Any) -> Any:
        values = {option.name: kwargs.pop(f"data_{option.name}", None) for option in fields(ReadOptions)}
        return command(*args, data_options={name: value for name, value in values.items() if value}, **kwargs)

    signature = inspect.signature(command, eval_str=True)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "data_options"]
    parameters += map(_parameter, fields(ReadOptions))
    flagged.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    flagged.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return flagged
