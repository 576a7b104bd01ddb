# Bash completion for Sluice's commands. Flags and their values are read from --help as they are
# needed. This file needs nothing from the bash-completion package, so it may also be sourced.

# Prints "FLAG VALUE..." for each flag in a command's help.
_sluice_flags() {
    "$@" --help 2>/dev/null </dev/null | awk -F '  +' '/^  -/ {
        count = split($2, words, /, | /)
        values = ""
        for (i = 1; i <= count; i++) if (words[i] !~ /^-/) values = values " " words[i]
        for (i = 1; i <= count; i++) if (words[i] ~ /^-/) print words[i] values
    }'
}

# Offers those of the lines on standard input that start with the word. Nothing is expanded.
_sluice_offer() {
    local line
    while read -r line; do
        if [[ $line == "$1"* ]]; then COMPREPLY+=("$line"); fi
    done
}

# _sluice_value COMMAND FLAG PLACEHOLDER WORD. Where nothing is offered, bash offers files.
_sluice_value() {
    local sluice=sluice objects=(hwthread core l1cache l2cache l3cache numa socket)
    if [[ $1 == */* ]]; then sluice=${1%/*}/sluice; fi
    case $2:$3 in
    *mca:NAME | *:SETTING) _sluice_offer "$4" < <("$sluice" info --names 2>/dev/null) ;;
    *:FOLDER)
        compopt -o filenames 2>/dev/null
        _sluice_offer "$4" < <(compgen -d -- "$4")
        ;;
    *:PROGRAM) [[ $4 == */* ]] || _sluice_offer "$4" < <(compgen -c -- "$4") ;;
    *:HOST*) _sluice_offer "$4" < <(compgen -A hostname) ;;
    *:NAME\[*) _sluice_offer "$4" < <(compgen -e) ;;
    *:OBJECT) _sluice_offer "$4" < <(printf '%s\n' none "${objects[@]}") ;;
    *:POLICY) _sluice_offer "$4" < <(printf '%s\n' slot node "${objects[@]}") ;;
    esac
}

_sluice_complete() {
    local command=("${1/#\~\//$HOME/}") words=() word flag values pending=() operand='' at
    local -A takes
    COMPREPLY=()
    # Bash also parts words at : and =, as in node1:4.
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}."
    word=${words[-1]%.}
    words=("${words[@]:1:${#words[@]}-2}")
    case ${1##*/} in
    mpirun* | mpiexec* | ?rterun*) operand=PROGRAM ;;
    sluice)
        if ((${#words[@]} == 0)); then
            _sluice_offer "$word" < <("${command[@]}" --help 2>/dev/null | awk '/^  sluice / { print $2 }')
            return
        fi
        case ${words[0]} in
        run) operand=PROGRAM ;;
        info) operand=SETTING ;;
        esac
        command+=("${words[0]}")
        words=("${words[@]:1}")
        ;;
    esac
    while read -r flag values; do takes[$flag]=$values; done < <(_sluice_flags "${command[@]}")

    local in_program=false
    for at in "${words[@]}"; do
        if ((${#pending[@]})); then
            pending=("${pending[@]:1}")
        elif [[ $at == : ]]; then
            in_program=false
        elif [[ $at == -* ]] && ! $in_program; then
            flag=$at
            read -ra pending <<<"${takes[$at]-${takes[-$at]-${takes[${at/#--/-}]-}}}"
        elif [[ $operand == PROGRAM ]]; then
            in_program=true
        fi
    done
    if $in_program; then
        return
    elif ((${#pending[@]})); then
        _sluice_value "${command[0]}" "$flag" "${pending[0]}" "$word"
    elif [[ $word == -* ]]; then
        _sluice_offer "$word" < <(printf '%s\n' "${!takes[@]}" | sed 's/=.*/=/')
        ((${#COMPREPLY[@]})) || _sluice_offer "$word" < <(printf '%s\n' "${!takes[@]}" | sed 's/^--/-/')
    else
        _sluice_value "${command[0]}" '' "$operand" "$word"
    fi
    COMPREPLY=("${COMPREPLY[@]#"${word%"$2"}"}")
    if [[ ${COMPREPLY[0]-} == *= ]]; then compopt -o nospace 2>/dev/null; fi
}

# The Debian package adds .sluice to the names that other MPIs have.
complete -o default -F _sluice_complete sluice ompi_info{,.sluice} \
    {o,p}rterun{,.sluice} mpi{run,exec,exec.hydra,cc,cxx,c++,CC,fort,f90,f77}{,.sluice}
