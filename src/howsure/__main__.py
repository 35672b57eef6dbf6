"""`python -m howsure`."""

from howsure.cli.main import main

main()
