"""Findings across centres, and year by year."""
