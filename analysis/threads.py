"""Linear algebra on one thread, so that sums are taken in the same order on any machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

# Finding the libraries takes longer than a small fit, so it is done once.
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    """A context, or a decorator, within which NumPy and SciPy use one thread."""
    with _controller().limit(limits=1):
        yield
