"""The lung chapters' slow steps, for the build to run ahead of them."""

from collections.abc import Callable

from analysis.book.lung import cohort, collapse, corrections, grouping, prevalence, screening

STEPS: dict[str, Callable[[], object]] = {
    "Lung: the population's marginals": cohort.marginals,
    "Lung: validation tables": screening.validation,
    "Lung: variants of BMA": corrections.bma_variants_externally,
    "Lung: power of the Hosmer-Lemeshow test": grouping.rejection_rates,
    "Lung: the prevalence correction": prevalence.repair,
    "Lung: weights by sample size": collapse.collapse,
}
