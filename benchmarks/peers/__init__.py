"""Other libraries, driven as their own users would."""
