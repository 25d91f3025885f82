import joblib
import pytest

from analysis import resources
from analysis.book import cache


@pytest.fixture
def package(tmp_path, monkeypatch):
    for name in ("PACKAGE", "DATA", "REFERENCE"):
        (tmp_path / name).mkdir()
        monkeypatch.setattr(resources, name, tmp_path / name)
    monkeypatch.setenv(cache.CACHE_VARIABLE, str(tmp_path / "cache"))
    monkeypatch.setattr(cache, "fingerprint", cache.fingerprint.__wrapped__)
    return tmp_path


def counting():
    calls = []

    @cache.cached
    def double(value, factor=2):
        calls.append(value)
        return value * factor

    return double, calls


def test_a_result_is_computed_once_for_each_argument(package):
    double, calls = counting()
    assert [double(1), double(value=1, factor=2), double(2)] == [2, 2, 4]
    assert calls == [1, 2]


@pytest.mark.parametrize("changed", ["PACKAGE/module.py", "DATA/study.yml"])
def test_a_change_to_the_source_or_data_recomputes(package, changed):
    double, calls = counting()
    for content in ("before", "after"):
        (package / changed).write_text(content)
        double(1)
    assert calls == [1, 1]
    cache.discard_stale()
    assert len(list(cache.directory().iterdir())) == 1


def test_quick_results_never_reach_a_full_build(package, monkeypatch):
    double, calls = counting()
    for mode in "10":
        monkeypatch.setenv(resources.QUICK_VARIABLE, mode)
        double(1)
    assert calls == [1, 1]


def test_an_interrupted_write_leaves_nothing_to_read(package, monkeypatch):
    def interrupted(value, path):
        path.write_bytes(b"half")
        raise KeyboardInterrupt

    double, _ = counting()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(joblib, "dump", interrupted)
        double(1)
    assert double(1) == 2
