"""The entry point of the command line."""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

import click

from collodrift._version import __version__
from collodrift.cli.allocator import DEFAULT_SETTINGS, configure_malloc

SWITCH_INTERVAL_SECONDS = 0.0005  # a thread that returns from a kernel waits this long for the GIL
COMMAND_MODULES = ("tracking", "pairs", "concordance", "variation", "corpora", "parsing", "measures", "plotting", "lf")


class LazyGroup(click.Group):
    """Imports the modules of commands in turn, and only until the requested command is found."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self._load_commands(cmd_name)
        return super().get_command(ctx, cmd_name)

    def list_commands(self, ctx: click.Context) -> list[str]:
        self._load_commands(None)
        return super().list_commands(ctx)

    def _load_commands(self, requested_name: str | None) -> None:
        for module_name in COMMAND_MODULES:
            if requested_name not in self.commands:
                for command in import_module(f"collodrift.cli.commands.{module_name}").COMMANDS:
                    self.add_command(command)


cli = LazyGroup(
    "collodrift",
    help="Find the collocations that were born, died or were replaced in a parsed corpus.\n\n"
    "Start with `collodrift demo`, then `collodrift track CORPUS --out results`.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(__version__, prog_name="collodrift")(cli)


@cli.command(epilog='\b\nExample, for ~/.bashrc:\n  eval "$(collodrift completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that lets a shell complete commands and options."""
    from click.shell_completion import shell_complete

    shell_complete(cli, {}, "collodrift", "_COLLODRIFT_COMPLETE", f"{shell}_source")


def main() -> None:
    """Configure the process, and run the command that the arguments name."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # collodrift's own threads already use every core
    os.environ.setdefault("_RJEM_MALLOC_CONF", "narenas:1")  # Polars' threads reuse each other's freed memory
    configure_malloc(DEFAULT_SETTINGS)
    signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))  # removes temporary files
    sys.setswitchinterval(SWITCH_INTERVAL_SECONDS)
    gc.set_threshold(200_000)  # there are few cycles, and collection takes a tenth of a short run
    exit_codes: list[object] = []
    atexit.register(_skip_teardown, exit_codes)  # runs after the exit handlers that libraries register later
    try:
        cli(prog_name="collodrift")
    except SystemExit as request:
        exit_codes.append(request.code)
        raise
    finally:
        _discard_unwritable_output()


def _skip_teardown(exit_codes: list[object]) -> None:
    """End a successful run at once. Freeing its objects one by one would add a thirtieth to a short run."""
    if exit_codes == [0]:
        sys.stdout.flush()
        os._exit(0)


def _discard_unwritable_output() -> None:
    """Keep the interpreter from reporting a failed write to standard output a second time at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
