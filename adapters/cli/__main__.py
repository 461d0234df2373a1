"""`python -m finestep.adapters.cli`."""

from .app import main

main()
