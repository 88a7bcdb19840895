#!/bin/sh
# The commands that made methods/weights/stereo-net.safetensors: make_weights.sh WORK_FOLDER
# Run it again to resume. Phases timed in minutes do more steps on a faster machine; the weights
# record how many they had.
set -eu
here=$(dirname "$0")
work=$1

render() {
    unshade synth stereo --recipe "$here/sculptures.toml" "$@"
}
train() {
    phase=$1
    shift
    OMP_NUM_THREADS=1 unshade train stereo-net --phases "$phase" --out "$work/$phase" "$@"
}

train points --minutes 18

if [ ! -e "$work/scenes/weights.safetensors" ]; then
    render --out "$work/fast" --seed 1 --count 200
    train scenes --minutes 20 --weights "$work/points/weights.safetensors" --data "$work/fast"
fi

render --out "$work/fast" --seed 1 --count 320
render --out "$work/cycles" --seed 2 --count 20 --quality reference
train spatial --minutes 40 --weights "$work/scenes/weights.safetensors" \
    --data "$work/fast" --data "$work/cycles"
train lights --minutes 34 --data "$work/fast" --data "$work/cycles"

python "$here/join_weights.py" "$work/spatial/weights.safetensors" "$work/lights/weights.safetensors"
