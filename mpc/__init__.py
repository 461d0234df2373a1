"""The battery controller."""
