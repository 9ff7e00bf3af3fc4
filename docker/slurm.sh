#!/bin/sh
# Submit a job array of shards, and a merge that waits for all of them:
#   sh docker/slurm.sh CONFIG OUTPUT [SHARDS]
# `audionorm` must be on the PATH, and the input and output on a file system that all nodes share.
set -eu
export CONFIG="$1" OUTPUT="$2" SHARDS="${3:-16}"

array=$(sbatch --parsable --job-name=audionorm --array="0-$((SHARDS - 1))" <<'JOB'
#!/bin/sh
#SBATCH --cpus-per-task=8 --mem=4G --time=12:00:00 --requeue
exec audionorm normalize "$CONFIG" -o "$OUTPUT" --shard "$SLURM_ARRAY_TASK_ID/$SHARDS"
JOB
)

sbatch --job-name=audionorm-merge --dependency="afterok:${array%%;*}" <<'JOB'
#!/bin/sh
#SBATCH --mem=8G --time=4:00:00
exec audionorm merge "$OUTPUT"
JOB
