"""Lets threadpoolctl limit echogate's threads, if it is installed."""

import contextlib

with contextlib.suppress(ImportError):
    import threadpoolctl

    class _Controller(threadpoolctl.LibController):  # type: ignore[misc]
        user_api = "echogate"
        internal_api = "echogate"
        filename_prefixes = ("_echogate_",)
        check_symbols = ("echogate_get_num_threads",)

        def get_num_threads(self) -> int:
            return int(self.dynlib.echogate_get_num_threads())

        def set_num_threads(self, num_threads: int) -> None:
            self.dynlib.echogate_set_num_threads(num_threads)

        def get_version(self) -> None:
            return None

    threadpoolctl.register(_Controller)
