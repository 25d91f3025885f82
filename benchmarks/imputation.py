"""Time 20 imputations of 10,000 rows by 20 columns, 15% blank. R's mice took 87 s of CPU."""

import time

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.models.imputation import impute
from analysis.target import Target

ROWS, COLUMNS, BLANK, IMPUTATIONS = 10_000, 20, 0.15, 20


def main() -> None:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(ROWS, COLUMNS)) + 0.7 * rng.normal(size=(ROWS, 1))
    target = Target(rng.binomial(1, expit(values.mean(axis=1) - 2)))
    numbers = pd.DataFrame(values).add_prefix("x").mask(rng.random(values.shape) < BLANK)
    mixed = numbers.copy()
    for name, labels in zip(numbers, [2] * 6 + [4] * 2, strict=False):
        mixed[name] = pd.qcut(numbers[name], labels)
    for label, table in {"numbers": numbers, "with 6 flags and 2 categories": mixed}.items():
        start = time.process_time()
        left = sum(copy.isna().sum().sum() for copy in impute(table, target, IMPUTATIONS, seed=0))
        print(f"{label:<32}{time.process_time() - start:6.2f} s CPU, {left} blanks left")


if __name__ == "__main__":
    main()
