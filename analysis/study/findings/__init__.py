"""Summaries of a study that are safe to share."""
