"""Results, tables and figures for the chapters on the methods."""
