#compdef spry
# Completes spry's subcommands and options, which the command itself lists, and otherwise file names.
local -a subcommand candidates
if ((CURRENT > 2)) && [[ $PREFIX != -* || $PREFIX == *=* ]]; then
  compset -P '*='
  _files
  return
fi
((CURRENT > 2)) && subcommand=($words[2])
candidates=(${(f)"$(${~words[1]} __complete $subcommand 2>/dev/null)"})
candidates=(${candidates/$'\t'/:})
_describe 'subcommand or option' candidates
