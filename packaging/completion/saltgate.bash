# shellcheck shell=bash
# saltgate completes its own commands and flags when COMP_LINE is set. Anything else is completed as a file.
complete -o default -C saltgate saltgate
