"""``tagsift audit``"""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from tagsift.cli import _options as options
from tagsift.cli._auditing import Auditing, audits
from tagsift.cli._folders import check_fits_in_parts, on_cluster
from tagsift.cli._terminal import print_json

if TYPE_CHECKING:
    from tagsift.auditing.parts import Parts


@audits()
def audit(
    file: options.DataFile,
    out: options.OutFolder,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    auditing: Auditing,
) -> None:
    """Find the wrong tags, and write a cleaned copy and a report to review them in."""
    audit_file(file, out, auditing, scheduler, json)


def audit_file(file: Path, out: Path, how: Auditing, scheduler: str | None, json: bool) -> None:
    from tagsift.auditing.judging.summary import next_step
    from tagsift.auditing.running import run
    from tagsift.auditing.writing.outputs import REPORT, SPOT_CHECK, check_folder, write

    with ExitStack() as stack:
        if scheduler is None:
            parts: Parts = how.read(file)
        else:
            check_fits_in_parts(how.scorer.model or how.scorer.estimator)
            reached = on_cluster(file, out, scheduler, how.jobs, how.merge, **how.reading)
            parts = stack.enter_context(reached)
        check_folder(out, parts, how.inputs)
        findings = run(parts, how.scorer, how.policy, how.verified)
        written = write(findings, out, how.inputs)
    if json:
        print_json({**findings.summary, "files": [str(path) for path in written]})
        return
    print(*findings.summary.sentences(), sep="\n")
    print(f"\nWrote {', '.join(path.name for path in written)} in {out}.")
    print(f"Open {out / REPORT} to check the verdicts.")
    for line in next_step(findings.summary, str(out / SPOT_CHECK)):
        print(line)
