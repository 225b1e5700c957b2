"""The `gxcal` command."""

from gx_calibration.cli.app import main

__all__ = ["main"]
