"""Between the commands and the terminal: messages, progress, arguments and output files."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gx_calibration.errors import InputError
from gx_calibration.wording import printable

if TYPE_CHECKING:
    from gx_calibration.api import Audit, Comparison
    from gx_calibration.report import Style

EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
COULD_NOT_CHECK = 2
STANDARD_OUTPUT = Path("-")


def say(message: str) -> None:
    print(printable(message))


def complain(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def data_of(arguments: Sequence[str]) -> str | Sequence[str]:
    if len(arguments) > 1 and any("://" in argument for argument in arguments):
        raise InputError("Give one database URL and no other data. Put a --query in quotes.")
    return arguments[0] if len(arguments) == 1 else arguments


def parameters(pairs: Sequence[str] | None) -> dict[str, Any]:
    """NAME=VALUE arguments. A value is JSON if it can be, so 0.8 is a number and 01 stays text."""
    found = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f'Write the parameter "{pair}" as NAME=VALUE.')
        try:
            found[name] = json.loads(value)
        except ValueError:
            found[name] = value
    return found


@dataclass(frozen=True)
class Outputs:
    """The files that a command was asked for. They are checked before any work is done."""

    pdf: Path | None
    html: Path | None
    json: Path | None
    csv: Path | None
    style: "Style"
    inputs: Sequence[Path]

    def __post_init__(self) -> None:
        if STANDARD_OUTPUT in (self.pdf, self.html, self.csv):
            raise InputError("Only --json can be printed with -. Give the other reports a file name.")
        taken = {os.path.realpath(path) for path in self.inputs}
        for path in self._files().values():
            if os.path.realpath(path) in taken:
                raise InputError(
                    f"{path} is an input or another report, and would be overwritten. Choose another name."
                )
            taken.add(os.path.realpath(path))

    def _files(self) -> dict[str, Any]:
        paths = {"pdf": self.pdf, "html": self.html, "json": self.json, "csv": self.csv}
        return {form: path for form, path in paths.items() if path and path != STANDARD_OUTPUT}

    def deliver(self, result: "Audit | Comparison") -> None:
        from gx_calibration.record import to_json
        from gx_calibration.report.terminal import show

        result.write(**self._files(), **self.style)
        if self.json == STANDARD_OUTPUT:
            sys.stdout.write(to_json(result.to_dict()).decode())
            return
        show(result.to_dict())
        for path in self._files().values():
            say(f"Wrote {path}")


@contextmanager
def progress_bar() -> Iterator[Callable[[float], None] | None]:
    """A callback that shows how much of the files has been read, if there is a terminal to show it on."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task, passes, last = bar.add_task("Reading", total=1, visible=False), 1, 0.0

        def advance(share: float) -> None:
            nonlocal passes, last
            if share < last:
                passes += 1
                bar.reset(task, description=f"Reading, pass {passes}")
            last = share
            bar.update(task, completed=share, visible=True)

        yield advance


@contextmanager
def quiet_gx() -> Iterator[None]:
    """Keep GX's tracebacks off the terminal, since the audit reports what they would, and its prints off stdout."""
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    with redirect_stdout(sys.stderr):
        yield
