"""Agreement with other software."""
