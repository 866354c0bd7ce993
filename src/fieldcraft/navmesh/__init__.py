"""Triangle meshes: building them, locating points and tracing rays."""
