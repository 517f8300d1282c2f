# saltgate completes its own commands and flags when COMP_LINE is set.
complete -c saltgate -a '(env COMP_LINE=(commandline -cp) saltgate)'
