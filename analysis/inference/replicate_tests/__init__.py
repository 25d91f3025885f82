"""ANOVA, Bonferroni and Dunnett tests on scores from independent units."""
