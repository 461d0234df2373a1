"""Worlds wired from the adapters, their figures and their report."""
