# mypy: disable-error-code="import-not-found, import-untyped"
"""One OpenMM simulation of an ensemble, which bench/ensemble.py starts.

ensemble_member.py FOLDER build SYSTEM       writes the system into the folder
ensemble_member.py FOLDER WARM_UP SECONDS    prints "ready", and starts once its input ends
"""

import hashlib
import sys
import time
from pathlib import Path

import numpy as np
import openmm as mm

# OpenMM ships them: a small protein in water, of 8,867 atoms, and a patch of membrane, of 32,512.
STRUCTURES = {"villin": "test.pdb", "membrane": "POPC.pdb"}
STEPS = 50
CHECKED_AFTER = 10


def build(folder: Path, name: str) -> None:
    from openmm import app, unit

    pdb = app.PDBFile(str(Path(app.__file__).parent / "data" / STRUCTURES[name]))
    system = app.ForceField("amber14-all.xml", "amber14/tip3p.xml").createSystem(
        pdb.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9 * unit.nanometer, constraints=app.HBonds
    )
    (folder / "system.xml").write_text(mm.XmlSerializer.serialize(system))
    np.save(folder / "positions.npy", pdb.getPositions(asNumpy=True).value_in_unit(unit.nanometer))


def simulate(folder: Path, warm_up: float, seconds: float) -> None:
    system = mm.XmlSerializer.deserialize((folder / "system.xml").read_text())
    integrator = mm.LangevinMiddleIntegrator(300, 1, 0.001)
    integrator.setRandomNumberSeed(1)
    context = mm.Context(system, integrator, mm.Platform.getPlatform("CUDA"), {"DeterministicForces": "true"})
    context.setPositions(np.load(folder / "positions.npy"))
    integrator.step(STEPS)
    print("ready", flush=True)
    sys.stdin.read()
    begin = time.monotonic()
    ends: list[float] = []
    while len(ends) < CHECKED_AFTER or ends[-1] < warm_up + seconds:
        integrator.step(STEPS)
        ends.append(time.monotonic() - begin)
        if len(ends) == CHECKED_AFTER:
            positions = context.getState(positions=True).getPositions(asNumpy=True)
            print("checksum", hashlib.sha256(np.asarray(positions).tobytes()).hexdigest()[:16])
    counted = [end for end in ends if end >= warm_up]
    print(f"speed: {STEPS * (len(counted) - 1) / (counted[-1] - counted[0]):.1f} steps/s")


if sys.argv[2] == "build":
    build(Path(sys.argv[1]), sys.argv[3])
else:
    simulate(Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]))
