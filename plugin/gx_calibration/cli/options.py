"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_READING, _REPORTS = "Reading data", "Reports"

Data = Annotated[list[str], Argument(metavar="DATA...", help="Files, a folder of Parquet parts, or a database URL.")]
Table = Annotated[str | None, Option(help="The database table, or schema.table.", rich_help_panel=_READING)]
Query = Annotated[str | None, Option(help="A SELECT that gives the rows.", rich_help_panel=_READING)]
Sheet = Annotated[str | None, Option(help="The workbook's sheet, if several could be meant.", rich_help_panel=_READING)]
Encoding = Annotated[
    str | None, Option(help="For text not in UTF-8, UTF-16 or Windows-1252.", rich_help_panel=_READING)
]
Decimal = Annotated[
    str | None, Option(help="The decimal mark, if the numbers leave it open.", rich_help_panel=_READING)
]

Pdf = Annotated[Path | None, Option(help="Write the report as PDF.", rich_help_panel=_REPORTS)]
Html = Annotated[Path | None, Option(help="Write the report as one HTML file.", rich_help_panel=_REPORTS)]
Json = Annotated[Path | None, Option(help="Write the record; - prints it and nothing else.", rich_help_panel=_REPORTS)]
Csv = Annotated[Path | None, Option(help="Write every group as CSV.", rich_help_panel=_REPORTS)]
Paper = Annotated[str, Option(help="A4 or Letter.", rich_help_panel=_REPORTS)]
Logo = Annotated[Path | None, Option(help="A PNG, JPEG or SVG for page one.", rich_help_panel=_REPORTS)]
Templates = Annotated[Path | None, Option(help="A folder of templates that override ours.", rich_help_panel=_REPORTS)]
Jeffreys = Annotated[bool, Option("--jeffreys", help="Add a column for the Jeffreys test.", rich_help_panel=_REPORTS)]

Outcome = Annotated[str | None, Option(help="The column of what happened.", rich_help_panel="Without a plan")]
Risk = Annotated[str | None, Option(help="The column of predicted probabilities.", rich_help_panel="Without a plan")]
ExpectedCount = Annotated[str | None, Option(help="The column of predicted counts.", rich_help_panel="Without a plan")]
Rate = Annotated[str | None, Option(help="The column of predicted rates.", rich_help_panel="Without a plan")]
Exposure = Annotated[str | None, Option(help="The column of exposure.", rich_help_panel="Without a plan")]
