"""The model that a study saves, written out as one equation."""
