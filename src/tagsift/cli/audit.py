"""``tagsift audit``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from tagsift.cli import _options as options
from tagsift.cli._auditing import Auditing, audits
from tagsift.cli._folders import check_fits_in_parts, open_source
from tagsift.cli._terminal import print_json, tell

if TYPE_CHECKING:
    from tagsift.auditing.findings import Summary

FailAbove = Annotated[
    float | None,
    Option(
        "--fail-above", metavar="SHARE", min=0, max=1, help="Exit with 1 if more tags seem wrong."
    ),
]


@audits()
def audit(
    file: options.DataFile,
    out: options.OutFolder,
    fail_above: FailAbove = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    *,
    auditing: Auditing,
) -> None:
    """Find the wrong and the missing tags, and write a repaired copy, a report and a tagger."""
    summary = audit_file(file, out, auditing, scheduler, json)
    if fail_above is not None:
        _gate(summary, fail_above)


def audit_file(
    file: Path, out: Path, how: Auditing, scheduler: str | None, json: bool
) -> "Summary":
    from tagsift.auditing.checks import as_sources
    from tagsift.auditing.findings.sentences import describe, next_step
    from tagsift.auditing.running import run
    from tagsift.auditing.writing.outputs import ROW_CHECK, check_folder, write

    check_fits_in_parts(how.settings.scorer.estimator, scheduler)
    with open_source(file, out, how.reading, scheduler, how.jobs, how.merge) as source:
        if source.schema.is_test is not None:
            tell("An audit learns from the test rows too. To score a tagger, use train --split.")
        check_folder(out, source, how.settings.input_paths)
        findings = run(source, how.settings)
        written = write(findings, out)
    if json:
        print_json({**findings.summary, "files": [str(path) for path in written]})
    else:
        print(*describe(findings.summary), sep="\n")
        print(f"\nWrote {', '.join(path.name for path in written)} in {out}.")
        for line in next_step(findings.summary, out / ROW_CHECK, as_sources(how.settings.verified)):
            print(line)
    return findings.summary


def _gate(summary: "Summary", limit: float) -> None:
    from tagsift.auditing.findings.sentences import gate

    passed, why = gate(summary, limit)
    tell(why)
    if not passed:
        raise Exit(1)
