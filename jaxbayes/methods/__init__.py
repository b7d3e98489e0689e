"""Statistical methods, a package for each family."""
