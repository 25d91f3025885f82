"""Every strategy on sixteen real cohorts, with more and more local events."""
