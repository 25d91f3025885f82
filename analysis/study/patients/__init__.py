"""From a table to the patients who are analysed."""
