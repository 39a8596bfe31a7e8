# shellcheck shell=bash
# Completes spry's subcommands and options, which the command itself lists, and otherwise file names.
_spry() {
  local current=${COMP_WORDS[COMP_CWORD]} word
  COMPREPLY=()
  [[ $COMP_CWORD == 1 || $current == -* ]] || return 0
  while IFS=$'\t' read -r word _; do
    if [[ $word == "$current"* ]]; then COMPREPLY+=("$word"); fi
  done < <("${COMP_WORDS[0]/#\~\//$HOME/}" __complete "${COMP_WORDS[@]:1:COMP_CWORD > 1}" 2>/dev/null)
}
complete -o bashdefault -o default -F _spry spry
