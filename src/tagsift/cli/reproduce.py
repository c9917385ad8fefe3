"""``tagsift reproduce``: a paper's tables, published beside measured."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tagsift.cli import _options as options
from tagsift.cli._grids import TimeLimit, require_a_result, split_commas
from tagsift.cli._terminal import print_json, tell


class PaperName(StrEnum):
    particle = "particle"
    mili = "mili"


Paper = Annotated[PaperName, Argument(help="PARTICLE (AAAI 2019) or MILI-PML (NeurIPS 2021).")]
DataFolder = Annotated[
    Path, Option("--data", metavar="DIR", help="The data sets, in this folder or under it.")
]
Sets = Annotated[list[str] | None, Option("--sets", metavar="A,B", help="Only these data sets.")]
Methods = Annotated[
    list[str] | None, Option("--methods", metavar="A,B", help="Only these methods.")
]


def reproduce(
    paper: Paper,
    data: DataFolder,
    out: options.OutFolder,
    sets: Sets = None,
    methods: Methods = None,
    time_limit: TimeLimit = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Run a paper's experiments, and set the published figures beside the results.

    Each result is stored under --out as it finishes. Run the same command again to resume.
    """
    from tagsift._files import staged_folder
    from tagsift.experiments.papers.report import ReproductionReport
    from tagsift.experiments.papers.reproduction import plan_reproduction
    from tagsift.experiments.reporting import outputs
    from tagsift.experiments.running.grid import Runner

    runner = Runner(out / outputs.CELLS, time_limit, jobs, scheduler, tell)
    plan = plan_reproduction(paper.value, data, split_commas(sets), split_commas(methods), seed)
    for name, found in plan.found.items():
        tell(f"{name}: {' and '.join(map(str, found.paths))}")
    for name, advice in plan.missing.items():
        tell(f"{name}: {advice}")
    outputs.claim_folder(out, plan.input_paths)

    results = runner.run(plan.cells)
    report = ReproductionReport(plan, results, time_limit)
    with staged_folder(out, plan.input_paths) as stage:
        report.write(stage)
    require_a_result(results)
    if as_json:
        print_json(report.as_json())
    else:
        print(report.summary())
    tell(f"Wrote {out / outputs.SUMMARY}, with the full tables beside it.")
