#!/bin/bash
# Ranks a profile as a Slurm job array, one shard and one GPU for each task.
#
#   sbatch --array=1-16 slurm-array.sbatch PROFILE FOLDER [FLAG...]
#
# The flags go to `kernrank run`. A task that is requeued resumes, and so does the same command
# submitted again. From the environment:
#   KERNRANK  the program (kernrank)
#   SHARDS    how many parts (the array's last index); set it to submit only some of them
#SBATCH --job-name=kernrank
#SBATCH --array=1-8
#SBATCH --gres=gpu:1
#SBATCH --time=1:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

if (($# < 2)); then
    echo "usage: sbatch --array=1-N slurm-array.sbatch PROFILE FOLDER [FLAG...]" >&2
    exit 2
fi
profile=$1 folder=$2
shift 2
shard=$SLURM_ARRAY_TASK_ID shards=${SHARDS:-$SLURM_ARRAY_TASK_MAX}
mkdir -p -- "$folder"

# Slurm shows a task only its own GPU. Asked for by number, it never falls back to the CPU.
exec "${KERNRANK:-kernrank}" run "$profile" --device 0 "$@" --shard "$shard/$shards" --resume \
    -o "$folder/$shard-of-$shards.results"
