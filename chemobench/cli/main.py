"""The `chemobench` command. Each subcommand imports what it needs when it runs, so that --help is quick."""

import sys
from typing import Annotated

import typer

import chemobench
from chemobench.cli.fit import fit
from chemobench.cli.inspect import inspect
from chemobench.cli.listing import list_options
from chemobench.cli.predict import predict
from chemobench.cli.report import report
from chemobench.cli.run import run
from chemobench.cli.ui import ui
from chemobench.errors import InputError, RunError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (run, ui, report, inspect, fit, predict):
    app.command()(command)
app.command("list")(list_options)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"chemobench {chemobench.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Which method really works on my samples? Start with: chemobench run experiment=quickstart"""


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):  # a Windows pipe may not know every character of a label
        getattr(stream, "reconfigure", lambda errors: None)(errors="replace")
    try:
        app(arguments, prog_name="chemobench")
    except (InputError, RunError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
