"""Distributions that are fitted to posterior draws, to serve as proposals."""
