"""Tables for the reference pages."""
