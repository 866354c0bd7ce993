"""`fieldcraft serve`: the library over JSON-RPC, with a worker process for each connection."""

# It changes only if a client that worked would no longer. New methods, parameters and keys of results leave it alone.
PROTOCOL = 1
