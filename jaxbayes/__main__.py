"""``python -m jaxbayes``."""

from jaxbayes.cli.main import main

main()
