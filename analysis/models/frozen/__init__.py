"""Fitted learners as plain data."""
