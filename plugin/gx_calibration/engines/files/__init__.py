"""Files as a source of rows: delimited text, workbooks, Parquet and JSON Lines."""

from gx_calibration.engines.files.source import FileSource

__all__ = ["FileSource"]
