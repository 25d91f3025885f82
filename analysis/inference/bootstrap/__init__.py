"""Resampling patients, and intervals from the resamples."""
