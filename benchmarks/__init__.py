"""Speed against the best alternatives. Run them with `make bench`."""
