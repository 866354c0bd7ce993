"""Round robins: their entries, database, standings and reports."""
