"""The final model as a printed equation, a points chart and a calculator."""
