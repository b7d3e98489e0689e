"""A study's result as tables, plots and a page. Matplotlib and Jinja2 load on first use."""

from jaxbayes.runner.reports.exports import as_json, spreadsheet_safe

__all__ = ["as_json", "spreadsheet_safe"]
