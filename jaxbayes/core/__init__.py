"""Plumbing shared by inference and the runner: errors, traced programs and devices."""
