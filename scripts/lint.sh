#!/usr/bin/env bash
# Usage: lint.sh check BUILD | lint.sh format. A check runs every tool, and fails if any did.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

# Layout differs between versions of clang-format, so the project's own comes first.
preferred() { command -v "$1" || echo "$2"; }
clang_format=$(preferred clang-format-14 clang-format)
clang_tidy=$(preferred clang-tidy-14 clang-tidy)
ruff=$(preferred .deps/bin/ruff ruff)
mypy=$(preferred .deps/mypy/bin/mypy mypy)

on_files() {
    local patterns
    read -ra patterns <<<"$1"
    git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 "${@:2}"
}
sources='*.c *.h *.cu *.cuh'

# Only the files that this machine builds can be analysed. The analyser gives up on a function after
# so many steps. Its own limit, 225000, takes many times as long, all in functions with loops.
tidy() {
    local limit=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes="${ANALYSER_STEPS:-25000}"})
    git ls-files --cached --others --exclude-standard -- '*.c' | while read -r file; do
        grep -qF "/$file\"" "$1/compile_commands.json" && echo "$file"
    done | xargs -d '\n' -n 4 -P "$(nproc)" "$clang_tidy" --quiet -p "$1" "${limit[@]}" 2>&1 |
        sed '/^[0-9]* warnings* generated/d'
    return "${PIPESTATUS[2]}"
}

# Without CUDA there is no injected library to check.
structure() {
    local map=$1/inject.map
    [[ -e $map ]] || map=
    scripts/check_structure.py ${map:+"$map"}
}

failed=()
step() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

if [[ $1 == format ]]; then
    step clang-format on_files "$sources" "$clang_format" -i
    step ruff "$ruff" format --quiet
    step biome npm run --silent format
else
    step clang-format on_files "$sources" "$clang_format" --dry-run --Werror
    step shellcheck on_files '*.sh *.sh.in *.bash .ci/run' shellcheck
    step "ruff format" "$ruff" format --check --quiet
    step "ruff check" "$ruff" check --quiet
    step mypy on_files '*.py :!tests' "$mypy" --strict --no-error-summary --cache-dir "$2/mypy"
    step structure structure "$2"
    step "biome and tsc" npm run --silent lint
    step clang-tidy tidy "$2"
fi
if ((${#failed[@]})); then
    printf 'lint: failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
