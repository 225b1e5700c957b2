"""What the commands print besides their results: messages and progress."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout

from gx_calibration.wording import printable


def say(message: str) -> None:
    print(printable(message))


def complain(message: str) -> None:
    print("\n".join(map(printable, message.split("\n"))), file=sys.stderr)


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
