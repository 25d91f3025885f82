"""The Bayesian update and its samplers."""
