"""A zip, written again with some members changed."""

import io
import zipfile
from collections.abc import Mapping

from tagsift.data import archives
from tagsift.data.messages import naming_damage


def render_members(content: bytes, changed: Mapping[str, bytes | None], name: str) -> bytes:
    """The same zip with new content for some members; ``None`` removes one."""
    new = zipfile.ZipFile(packed := io.BytesIO(), "w")
    with archives.open_zip(content, name) as old, new, naming_damage(name, "a zip"):
        for member in old.infolist():
            body = changed[member.filename] if member.filename in changed else old.read(member)
            if body is not None:
                copy = zipfile.ZipInfo(member.filename, member.date_time)
                copy.external_attr = member.external_attr
                new.writestr(copy, body, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
