"""The trial of when combining helps."""
