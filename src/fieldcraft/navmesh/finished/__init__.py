"""Takes in a finished navigation mesh as it is: welds it, and gives it layers and heights."""
