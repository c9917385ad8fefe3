"""What a folder holds, to compare before and after."""


def contents(folder):
    """Each file's bytes by its path in `folder`, hidden ones too. An empty folder gives None."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
        if path.is_file() or not any(path.iterdir())
    }
