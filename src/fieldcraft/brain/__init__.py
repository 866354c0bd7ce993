"""The bots' brain. A host hands it percepts and a time step, and carries out its intents. It knows no match."""
