"""Rules turn what the blackboard holds into an order for each bot."""
