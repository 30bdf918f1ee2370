#!/usr/bin/env bash
# Usage: fuzz.sh BUILD. Runs each fuzzer briefly, from the same seeds each time. FUZZ_FLAGS adds
# libFuzzer's flags: "-runs=-1 -max_total_time=600 -seed=0 -use_cmp=1" makes it a real search.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
seeds=$build/seeds
PATH=$PWD/.deps/cuda/bin:${CUDA_HOME:-/}/bin:$PATH:/usr/local/cuda/bin:$PWD/.deps/bin

rm -rf "$seeds"
mkdir -p "$seeds"/{trace,fatbin,cubin,listing}
nvcc -arch=sm_90a -lineinfo -cubin tests/cli/kernels.cu -o "$seeds/cubin/seed"
for compress in false true; do
    fatbinary -64 --compress-all --compress=$compress --create="$seeds/fatbin/$compress" \
        --image3="kind=elf,sm=90a,file=$seeds/cubin/seed"
done
nvdisasm -c -gi "$seeds/cubin/seed" >"$seeds/listing/whole"
# The first kernel as tests/patch/sketch.h has it: an instruction a line, with no branch.
sed -nE '/BRA|BSSY|BSYNC/d; s|^ */\*[0-9a-f]{4}\*/ +(.*[^ ]) *;$|\1|p; /EXIT/q' \
    "$seeds/listing/whole" >"$seeds/listing/sketch"

# Tracing comparisons would let addresses, which differ from run to run, steer the search.
read -ra flags <<<"-seed=1 -use_cmp=0 -timeout=60 -artifact_prefix=$build/ ${FUZZ_FLAGS:-}"
fuzz() {
    "$build/tests/fuzz-$1" "${@:2}" "${flags[@]}" "$seeds/$1" &>"$build/$1.log" || {
        tail -n 60 "$build/$1.log"
        return 1
    }
    echo "fuzz-$1: $(grep -w DONE "$build/$1.log")"
}
fuzz trace -runs=1000 -max_len=100 -len_control=0
fuzz fatbin -runs=20000
fuzz cubin -runs=5000
fuzz listing -runs=1000
