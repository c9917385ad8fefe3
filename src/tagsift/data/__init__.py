"""Data sets: reading them, turning them into features, and adding false tags."""
