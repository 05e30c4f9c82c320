"""Where scores are computed: here, by calls to a service, in child processes or on Dask."""
