"""Choosing the pool that a command's options ask for."""

from sayso.scoring.workers.inline import Pool

__all__ = ["Pool", "open_pool"]


def open_pool(workers: int, scheduler: str | None) -> Pool:
    if scheduler is not None:
        from sayso.scoring.workers.dask_pool import DaskPool

        return DaskPool(scheduler)
    if workers > 1:
        from sayso.scoring.workers.local import LocalPool

        return LocalPool(workers)
    return Pool()
