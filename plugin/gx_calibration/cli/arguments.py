"""Arguments that need more reading than the parser gives them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gx_calibration.errors import InputError


def files_behind(data: Sequence[str]) -> list[Path]:
    """The paths that data arguments name, a database's file included."""
    return [Path(each.partition(":///")[2].partition("?")[0] or each) for each in data]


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
