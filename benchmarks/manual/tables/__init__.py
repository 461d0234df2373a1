"""The manual's tables of figures, each from a published CSV file."""

from . import accuracy, gaps, grid, papers, study, worlds

TABLES = {
    name: table
    for topic in (accuracy, gaps, grid, papers, study, worlds)
    for name, table in topic.TABLES.items()
}
