import errno
import tempfile

from tagsift.solvers.compiling import compiled


def test_a_function_compiles_where_no_folder_can_hold_its_cache(monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    # This is how Numba tries a folder.
    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    double = compiled()(lambda x: 2 * x)
    assert double(4) == 8
    assert double.stats.cache_path is None
