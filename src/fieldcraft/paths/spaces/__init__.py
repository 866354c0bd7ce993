"""What differs between a flat level and a scene: the points that users give and get, and the queries on the ground."""
