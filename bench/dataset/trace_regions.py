#!/usr/bin/env python3
"""Samples each measured job's OpenMP region with `elastic advise`, and writes the features."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def features_of(build: Path, job: dict[str, Any]) -> dict[str, float]:
    program = [build / "bin/bench/dataset_job", job["family"], str(job["n"]), str(job["k"])]
    # The real team is the least that is sampled, so it has a small part in the features.
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    run = subprocess.run(
        [build / "bin/elastic", "advise", "--json", "--", *program], env=variables, capture_output=True, check=False
    )
    if run.returncode != 0:
        raise ValueError(run.stderr.decode(errors="replace").strip())
    [region] = [each for each in json.loads(run.stdout)["regions"] if "run_on_cpu" in each["name"]]
    if region["features"] is None:
        raise ValueError(f"{job['family']}: {region['note']}")
    return {name: float(f"{number:.5g}") for name, number in region["features"].items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the rows.jsonl whose jobs to sample")
    parser.add_argument("--out", type=Path, required=True, help="the file to write")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    options = parser.parse_args()
    try:
        rows = [row for row in map(json.loads, options.rows.read_bytes().splitlines()) if "job" in row]
        regions = [{"name": row["name"], "features": features_of(options.build, row["job"])} for row in rows]
        options.out.write_text("".join(json.dumps(region, separators=(",", ":")) + "\n" for region in regions))
    except (OSError, ValueError) as error:
        sys.exit(f"trace_regions.py: {error}")
    print(f"Wrote {len(regions)} regions to {options.out}")


if __name__ == "__main__":
    main()
