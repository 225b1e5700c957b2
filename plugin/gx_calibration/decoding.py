"""Turning a file's bytes into text."""

import charset_normalizer

from gx_calibration.errors import InputError

# Left free to choose among all encodings, detection garbles small Windows files.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decoded(content: bytes, name: str) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    match = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
    ).best()
    if match is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or give --encoding.")
    return str(match), match.encoding
