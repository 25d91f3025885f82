"""Fitting the candidates, and choosing among them."""
