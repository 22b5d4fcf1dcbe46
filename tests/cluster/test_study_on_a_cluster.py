import json
import re
from pathlib import Path


def without_times(value):
    if isinstance(value, dict):
        return {k: without_times(v) for k, v in value.items() if not re.search("seconds|time", k)}
    return list(map(without_times, value)) if isinstance(value, list) else value


def test_results_equal_a_local_runs(run, sample, cluster):
    def tasks_run():
        return sum(
            cluster.client.run(lambda dask_worker: dask_worker.state.executed_count).values()
        )

    results, before = [], tasks_run()
    for folder, where in [("here", []), ("there", ["--scheduler", cluster.address])]:
        status, _, messages = run("study", sample, "-o", folder, "--runs", 2, "--epochs", 2, *where)
        assert status == 0, messages
        results.append(without_times(json.loads(Path(folder, "results.json").read_text())))
    assert tasks_run() > before
    assert results[0] == results[1]
