# shellcheck shell=bash
# Bash completion for hopper-trace. Options come from the command's own --help.

_hopper_trace_values() {
    case $1 in
    report/--format) echo text json html svg ;;
    diff/--format) echo text json html ;;
    export/--format) echo perfetto chrome csv ;;
    inspect/--format) echo text json ;;
    record/--detail) echo outline pipeline full ;;
    record/--profile-from-start) echo on off ;;
    esac
}

_hopper_trace() {
    local commands="record report view diff export inspect doctor"
    local tool=$1 word=$2 previous=$3 command=record words
    if ((COMP_CWORD > 1)) && [[ " $commands " == *" ${COMP_WORDS[1]} "* ]]; then
        command=${COMP_WORDS[1]}
    fi
    words=$(_hopper_trace_values "$command/$previous")
    if [[ $word == -* ]]; then
        words=$("$tool" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
    elif ((COMP_CWORD == 1)); then
        words=$commands
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ -z $words && $previous != -o && $command =~ ^(report|view|diff|export)$ ]]; then
        mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.htrace' -- "$word")
    elif ((COMP_CWORD == 1 && ${#COMPREPLY[@]} == 0)) && [[ $word != [-.]* ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

complete -o default -o filenames -F _hopper_trace hopper-trace
