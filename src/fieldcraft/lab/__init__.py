"""The lab plays many matches: for tournaments, for tuning, and to repeat published experiments."""
