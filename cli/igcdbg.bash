# shellcheck shell=bash
# Completion for igcdbg. Commands and options come from its own --help, so they cannot fall behind.

_igcdbg_offer() {
    local word
    while IFS= read -r word; do
        [[ -z $word || $word != "$2"* ]] || COMPREPLY+=("$(printf %q "$word")")
    done <<<"$1"
}

_igcdbg_kernels() {
    local word path=()
    for word in "${COMP_WORDS[@]:2}"; do
        word=${word/#\~/$HOME}
        [[ $word = -* || ! -e $word ]] || path=("$word")
    done
    "$1" list -- "${path[@]}" 2>/dev/null | awk -F '  +' 'NF > 2 && $2 != "DEVICE" && !seen[$1]++ { print $1 }'
}

_igcdbg() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command=${COMP_WORDS[1]}
    COMPREPLY=()
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if ((COMP_CWORD == 1)); then
        _igcdbg_offer "$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')" "$current"
        [[ $current != -* ]] || _igcdbg_offer $'--help\n--version' "$current"
    elif [[ $previous = --kernel || $previous = -k ]]; then
        _igcdbg_offer "$(_igcdbg_kernels "$program")" "$current"
    elif [[ $previous = --device || $previous = --reference-device ]]; then
        _igcdbg_offer $'skl\ntgllp\ndg2\npvc\nbmg' "$current"
    elif [[ $previous = --source || $previous = -s || $previous = --dump-dir ]]; then
        compopt -o dirnames +o default 2>/dev/null || true
    elif [[ $current = -* ]]; then
        _igcdbg_offer "$("$program" "$command" --help 2>/dev/null |
            sed -n 's/^ \+\(-[a-zA-Z], \)\?\(--[a-z-]\+\).*/\2/p')" "$current"
    fi
}

complete -o default -F _igcdbg igcdbg
