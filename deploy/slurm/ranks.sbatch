#!/bin/bash
# Several ranks share the job's GPUs, with no help from an administrator:
#   sbatch ranks.sbatch ./solver ARGUMENT...
#SBATCH --gres=gpu:1
#SBATCH --ntasks=4

# A folder of the job's own gives it its own MPS daemon, which Slurm ends with it.
export ELASTIC_STATUS_DIR=/dev/shm/libelastic-$UID-$SLURM_JOB_ID
export ELASTIC_JOB=$SLURM_JOB_ID
reports=elastic-$SLURM_JOB_ID

# A wrong setting is named once, and not by every rank.
elastic run --quiet -- true || exit

srun elastic run --share --quiet --report "$reports-%r.json" -- "$@"
status=$?

# Slurm may not yet have freed the ranks' CPUs.
srun --overlap --ntasks="$SLURM_JOB_NUM_NODES" --ntasks-per-node=1 rm -rf "$ELASTIC_STATUS_DIR"
elastic report "$reports"-*.json
exit "$status"
