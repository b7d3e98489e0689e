"""Summaries over replications, each with its Monte Carlo standard error."""
