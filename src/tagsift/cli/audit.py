"""``tagsift audit``"""

from typing import Any

from tagsift.cli import _options as options
from tagsift.cli._folders import check_fits_in_parts, on_cluster
from tagsift.cli._terminal import print_json
from tagsift.methods.registry import DEFAULT_METHOD


def audit(
    file: options.DataFile,
    out: options.OutFolder,
    verified: options.Verified = None,
    method: options.Method = DEFAULT_METHOD,
    param: options.Params = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
    tags: options.Tags = None,
    truth: options.Truth = None,
    id: options.Id = None,
    text: options.Text = None,
    ignore: options.Ignore = None,
    labels: options.Labels = None,
    encoder: options.Encoder = None,
) -> None:
    """Find the wrong tags, and write a cleaned copy and a report to review them in."""
    from tagsift import auditing
    from tagsift.auditing.writing.outputs import check_folder

    estimator = options.build_method(method, param, seed, jobs)
    reading: dict[str, Any] = {"tags": tags, "truth": truth, "id": id, "text": text}
    reading |= {"ignore": ignore, "labels": labels, "encoder": encoder}
    if scheduler is None:
        data = options.read_data(file, **reading)
        check_folder(out, data.input_paths, verified or [])
        result = auditing.audit(data, estimator, verified=verified, random_state=seed)
        summary, written = result.summary, result.save(out)
    else:
        check_fits_in_parts(estimator, method)
        with on_cluster(file, out, scheduler, jobs, **reading) as source:
            from tagsift.auditing.in_parts import audit_folder

            summary, written = audit_folder(source, estimator, out, verified or [])
    if json:
        print_json({**summary, "files": [str(path) for path in written]})
    else:
        print(summary)
        print(f"\nWrote {', '.join(path.name for path in written)} in {out}.")
        print(f"Open {out / 'report.html'} to check the verdicts.")
