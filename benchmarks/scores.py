"""Time each lung model on a million people, from text labels to risks. The target is 5 s."""

import time

from analysis.book.datasets.lung_population import population
from analysis.scores.catalogue import PUBLISHED

PEOPLE = 1_000_000
MODELS = ("bach", "hoggart", "pittsburgh", "plcom2012", "plcom2014")


def main() -> None:
    # Every row is an ever-smoker and is extrapolated, so that no model skips anyone.
    smokers = population(size=2 * PEOPLE).query("status != 'never'").head(PEOPLE)
    smokers = smokers.astype({"status": "str", "race": "str"})
    for model in MODELS:
        start = time.process_time()
        scored = PUBLISHED[model].apply(smokers, extrapolate=True)
        seconds = time.process_time() - start
        print(f"{model:<12}{scored.values.count():>10,} people {seconds:6.2f} s CPU")


if __name__ == "__main__":
    main()
