"""Teams: what a side knows, the orders that it can give, and the rule language."""
