"""`python -m genlab`."""

from . import main

main()
