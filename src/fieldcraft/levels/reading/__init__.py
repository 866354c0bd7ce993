"""What the readers of all formats share: files, curves, and the rules that say which shapes are walls."""
