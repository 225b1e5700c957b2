"""A record as pages, a table and a terminal's text. Each is a function of the record and a style alone."""

from gx_calibration.report.documents import Document, Style, audit_document, comparison_document

__all__ = ["Document", "Style", "audit_document", "comparison_document"]
