"""Converts record files to JSON Lines on a Dask cluster.

    python convert_on_dask.py 'data/*.tfrecord.gz' out [SCHEDULER]

Without a scheduler's address it starts two workers on this machine. A cluster's workers need
descodec installed, and must see the files under the same paths or URLs.
"""

import sys

from distributed import Client, LocalCluster

from descodec import batch


def convert(pattern, folder, cluster):
    with Client(cluster) as client:
        outcomes = batch.convert(pattern, folder, "jsonl", executor=client.get_executor())
    for outcome in outcomes:
        print(outcome.error or f"{outcome.name} -> {outcome.target}")
    return max(outcome.status for outcome in outcomes)


def main(pattern, folder, scheduler=None):
    if scheduler:
        return convert(pattern, folder, scheduler)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        return convert(pattern, folder, cluster)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
