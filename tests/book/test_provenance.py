import re

from analysis.book.reference import provenance
from analysis.resources import PACKAGE, ROOT

OWN_SEED = re.compile(r"SEED \+|SEED = |(?:seed=|random_state=|default_rng\(\[?)\d")


def test_every_module_that_sets_a_seed_is_listed():
    setters = {
        path.relative_to(ROOT).as_posix()
        for path in PACKAGE.rglob("*.py")
        if path.name != "provenance.py"
        for line in path.read_text(encoding="utf-8").splitlines()
        if OWN_SEED.search(line) and ">>>" not in line
    }
    assert setters == {source for source in provenance.seeds()["source"] if source.endswith(".py")}
