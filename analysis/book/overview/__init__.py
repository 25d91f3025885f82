"""The cohorts side by side, for the front page and the discussion."""
