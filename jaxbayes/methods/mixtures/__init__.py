"""Finite mixtures: fitting them, and choosing the number of components."""
