"""A run's output folder: chunks of replications, and the record of where they came from."""
