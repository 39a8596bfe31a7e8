# Completes spry's subcommands and options, which the command itself lists, and otherwise file names.
complete -c spry -f -n 'test (count (commandline -opc)) = 1' -a '(spry __complete)'
complete -c spry -n 'test (count (commandline -opc)) -gt 1; and string match -q -- "-*" (commandline -ct)' \
    -a '(spry __complete (commandline -opc)[2])'
