"""What a person answered: read from files, and matched to rows and tags."""
