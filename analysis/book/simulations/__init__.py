"""Trials of the methods themselves, on simulated patients."""
