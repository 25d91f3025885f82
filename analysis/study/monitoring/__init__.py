"""Following a saved model through later patients."""
