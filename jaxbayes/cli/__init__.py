"""The `jaxbayes` command."""
