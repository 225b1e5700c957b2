"""Writing files so that a failure leaves the earlier ones as they were."""

import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path

PathLike = str | os.PathLike[str]


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its target, and move them into place only when all are written."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = path.resolve()
            if target.exists() and not target.is_file():
                raise OSError(f"Cannot write {path}: it is not a plain file. Give a file name.")
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = drafts[target] = target.with_name(f".gxcal-{secrets.token_hex(6)}.tmp")
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
