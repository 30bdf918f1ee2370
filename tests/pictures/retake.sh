#!/usr/bin/env bash
# Usage: retake.sh BUILD. Takes the window's and the SVG's pictures in docs/images from the recordings.
set -euo pipefail
tool=$(realpath "$1")/bin/hopper-trace
cd "$(dirname "$0")/../recordings"
images=../../docs/images

# Usage: take NAME SIZE TRACE... [OPTION...]
take() {
    rm -f "$images/$1.png"
    "$tool" view "${@:3}" --view "$1" --size "$2" --scale 1.5 --screenshot "$images/$1.png"
}
take launch 1400x780 cutlass_cooperative.htrace
take sm 1400x760 planted/shallow_ring_1.htrace --finding 1
take step 1400x800 triton_attention.htrace
take diff 1400x860 ladder/{persistent,async-epilogue}-4096x4096x1024.htrace
take statistics 1400x820 patterns/padded.htrace
"$tool" report cutlass_cooperative.htrace -o "$images/report.svg"
