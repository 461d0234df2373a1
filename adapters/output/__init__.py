"""Everything that finestep writes: tables, plots and pages."""
