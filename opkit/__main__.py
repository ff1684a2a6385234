"""`python -m opkit`."""

from opkit.cli.app import main

main()
