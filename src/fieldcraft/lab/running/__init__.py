"""Plays many matches at once: in this process, in worker processes, or on a Dask cluster."""
