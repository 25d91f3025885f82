"""The slow steps of the trials of tests and of metrics, for the build to run ahead of them."""

from collections.abc import Callable

from analysis.book.simulations.judging import coverage, false_positives, metric_choice

STEPS: dict[str, Callable[[], object]] = {
    "Trial: examples of false positives": false_positives.examples,
    "Trial: false positives and power": false_positives.verdicts,
    "Trial: coverage of the default intervals": coverage.coverage,
    "Trial: which model each measure prefers": metric_choice.choices,
    "Trial: CEM under other settings": metric_choice.settings,
    "Trial: CEM as the odds are scaled": metric_choice.by_odds,
}
