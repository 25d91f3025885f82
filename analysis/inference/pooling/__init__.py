"""Pooling estimates across centres or imputations."""
