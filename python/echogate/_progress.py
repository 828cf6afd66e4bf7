"""A progress bar for training and searching."""

import contextlib
import importlib.util
import time
from collections.abc import Callable, Iterator

from ._extras import import_extra

_LONG_RUN_SECONDS = 3.0


@contextlib.contextmanager
def progress_bar(progress: object, total: int, unit: str) -> Iterator[Callable[[int, float], None]]:
    """Yield a function that takes the units done and the last loss.

    If `progress` is "auto", the bar appears once the run has proved long, in a terminal or a
    notebook, and only if tqdm is installed.
    """
    if progress not in (True, False, "auto"):
        raise ValueError(f"progress must be True, False or 'auto', got {progress!r}")
    automatic = progress == "auto"
    wanted = importlib.util.find_spec("tqdm") is not None if automatic else progress
    due = time.monotonic() + (_LONG_RUN_SECONDS if automatic else 0)
    bar = None

    def open_when_due(done: int) -> None:
        nonlocal bar
        if wanted and bar is None and time.monotonic() >= due:
            bar = import_extra("tqdm.auto", "progress").tqdm(
                total=total, initial=done, unit=unit, disable=None if automatic else False
            )

    def report(done: int, loss: float) -> None:
        open_when_due(done)
        if bar is not None:
            bar.set_postfix(loss=loss, refresh=False)
            bar.update(done - bar.n)

    open_when_due(0)
    try:
        yield report
    finally:
        if bar is not None:
            bar.close()
