"""``python -m tagsift``."""

from tagsift.cli import main

if __name__ == "__main__":
    main()
