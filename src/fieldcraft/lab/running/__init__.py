"""Playing many matches: here, in worker processes, or on a Dask cluster."""
