"""The outside: mosaik simulators, simbench, users' files and the command line."""
