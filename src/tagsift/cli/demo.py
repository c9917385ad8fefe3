"""``tagsift demo``"""

from pathlib import Path

from tagsift.cli import _options as options
from tagsift.cli._auditing import read_auditing
from tagsift.cli._terminal import tell
from tagsift.cli.audit import audit_file


def demo(
    out: options.OutFolder = Path("demo"),
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Audit a made-up table of support tickets, offline."""
    from tagsift.data.demo import write_tickets

    tickets = write_tickets(out)
    tell(f"Wrote {tickets}: made-up support tickets, with false tags added.")
    tell(f"Now running: tagsift audit {tickets} --out {out}")
    audit_file(tickets, out, read_auditing(seed=seed, jobs=jobs, reading={}), None, json)
