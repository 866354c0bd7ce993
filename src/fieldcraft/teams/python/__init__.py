"""Teams written in Python."""
