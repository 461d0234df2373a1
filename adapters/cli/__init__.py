"""The `finestep` command. Until a command runs it loads only typer, so `--help` is quick."""
