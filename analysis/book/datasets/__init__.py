"""The book's cohorts, real and simulated."""
