"""Routes under tactical costs."""
