"""Work on a Dask cluster, described in docs/dask.md. It needs the `dask` extra."""

from hornbeam.cluster.executor import DaskExecutor, connect
from hornbeam.cluster.predictions import predict
from hornbeam.cluster.sampled import train_on_samples, whole_table

__all__ = ["DaskExecutor", "connect", "predict", "train_on_samples", "whole_table"]
