"""Lets threadpoolctl limit echogate's threads, if version 3.2 or later is installed."""

import contextlib


class _Unlimited(int):
    """The number of threads in use while no limit is set.

    At the end of a block, threadpoolctl sets each library to the number that it read at the start.
    Getting this type back lifts the limit, where a plain number would become one.
    """


with contextlib.suppress(ImportError):
    from threadpoolctl import LibController, register

    class _Controller(LibController):  # type: ignore[misc]
        user_api = "echogate"
        internal_api = "echogate"
        filename_prefixes = ("_echogate_",)
        check_symbols = ("echogate_get_num_threads",)

        def get_num_threads(self) -> int:
            count = int(self.dynlib.echogate_get_num_threads())
            return count if self.dynlib.echogate_has_thread_limit() else _Unlimited(count)

        def set_num_threads(self, num_threads: int) -> None:
            limit = 0 if isinstance(num_threads, _Unlimited) else num_threads
            self.dynlib.echogate_set_num_threads(limit)

        def get_version(self) -> None:
            return None

    register(_Controller)
