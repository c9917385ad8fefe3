"""A page's style and script, written into it so that it loads nothing."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources.abc import Traversable

from markupsafe import Markup


def inline(sources: Iterable[Traversable], allowed: str) -> dict[str, str]:
    """A template's ``style`` and ``script``, and a ``policy`` under which nothing else runs."""
    texts = {source.name: source.read_text(encoding="utf-8") for source in sources}
    style, script = (
        "\n".join(text for name, text in texts.items() if name.endswith(suffix))
        for suffix in (".css", ".js")
    )
    script = f'"use strict";\n{script}'
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; {allowed}; "
        "base-uri 'none'; form-action 'none'"
    )
    return {"style": Markup(style), "script": Markup(script), "policy": policy}


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
