"""Simulation studies: configs, grids, keys, devices, stored results and reports."""
