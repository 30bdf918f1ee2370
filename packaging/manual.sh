#!/bin/sh
# Usage: manual.sh HOPPER_TRACE OUTPUT. Makes the man page from each command's own --help.
set -eu
tool=$1
exec >"$2"

cat <<EOF
.TH HOPPER-TRACE 1 "" "$("$tool" --version)"
.SH NAME
hopper-trace \\- show why a Hopper kernel's tensor cores idled
.SH SYNOPSIS
.B hopper-trace
[record] [options] [--] COMMAND [ARGS...]
.br
.B hopper-trace
report|view|diff|export|inspect|doctor ...
.SH DESCRIPTION
Runs an unmodified CUDA program, patches timestamp probes into its compiled kernels, and reports
where the tensor cores waited, at which source line, and what a fix is worth.
Only recording needs a GPU.
EOF

for command in record report view diff export inspect doctor; do
    help=$("$tool" "$command" --help 2>/dev/null) || continue
    printf '.SS %s\n.nf\n' "$command"
    printf '%s\n' "$help" | sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/'
    echo .fi
done

cat <<'EOF'
.SH EXIT STATUS
.B record
ends as its program did; with 127 if there is no such program, and 126 if it cannot be run.
The others exit with 0 on success and 1 on a bad file or a failed threshold. Bad usage gives 2.
.SH ENVIRONMENT
.TP
.B HOPPER_TRACE_NVDISASM
The nvdisasm to use.
.TP
.B HOPPER_TRACE_CUPTI
The libcupti to load if the program brings none.
.TP
.B HOPPER_TRACE_CACHE
The directory of patched kernels. The default is ~/.cache/hopper-trace.
.TP
.B HOPPER_TRACE_DEBUG
Set to 1 to log what the tracer decides inside the program.
.SH SEE ALSO
The manual in share/doc/hopper-trace.
EOF
