"""The report as a paper in Word, from the tables, figures and sentences of its pages."""
