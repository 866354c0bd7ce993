"""One WebSocket server, on which people play against the bots and other programs call the library."""
