import os
import subprocess
import sys

from analysis import resources

CACHES = ("NUMBA_CACHE_DIR", "MPLCONFIGDIR", "XDG_CACHE_HOME")


def caches(monkeypatch, writable):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(resources, "_is_writable", lambda _: writable)
    resources.ensure_cache_folders()
    return [os.environ.get(name) for name in CACHES]


def test_a_read_only_install_and_home_cache_in_a_temporary_folder(monkeypatch):
    assert all(os.access(folder, os.W_OK) for folder in caches(monkeypatch, writable=False))


def test_otherwise_the_libraries_keep_their_own_caches(monkeypatch):
    assert caches(monkeypatch, writable=True) == [None] * 3


def test_one_thread_holds_a_library_imported_after_its_first_use():
    code = """
from threadpoolctl import threadpool_info
from analysis.threads import one_thread
with one_thread():
    import xgboost
with one_thread():
    print({pool["num_threads"] for pool in threadpool_info()})
"""
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=variables).strip() == b"{1}"


def test_one_thread_within_itself_holds_a_new_library_and_then_lets_go():
    code = """
import numpy
from threadpoolctl import threadpool_info
from analysis.threads import one_thread
def threads():
    print(max(pool["num_threads"] for pool in threadpool_info()))
with one_thread():
    with one_thread():
        threads()
    threads()
    import xgboost
    with one_thread():
        threads()
threads()
"""
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=variables)
    assert printed.split() == [b"1", b"1", b"1", b"2"]
