"""Trials of the ways of judging models: tests, intervals and measures."""
