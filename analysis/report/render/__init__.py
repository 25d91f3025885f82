"""Turning pages and tables into files."""
