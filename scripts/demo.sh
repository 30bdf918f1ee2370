#!/usr/bin/env bash
# Usage: demo.sh BUILD. Traces the bundled GEMMs, or with no Hopper GPU reports on a recording.
set -euo pipefail
cd "$(dirname "$0")/.."
build=$1
tool=$build/bin/hopper-trace
mkdir -p "$build/demo"

if checks=$("$tool" doctor); then
    cmake --build "$build" --parallel "$(nproc)" --target gemm-ladder
    trace=$build/demo/report.htrace
    "$tool" --no-report -o "${trace//%/%%}" "$build/bin/gemm-ladder"
else
    trace=tests/recordings/demo.htrace
    if grep -q '^ok  *GPU' <<<"$checks"; then
        echo "This machine has a Hopper GPU, but cannot record yet:"
        grep '^FAIL' <<<"$checks"
    else
        echo "This machine has no Hopper GPU."
    fi
    echo "What follows is a real recording of the bundled GEMMs, $trace."
fi

echo
"$tool" report "$trace" --brief
"$tool" report "$trace" --format html -o "$build/demo/report.html"
echo
echo "Open $build/demo/report.html in a browser, or run: $tool view $trace"
