# shellcheck shell=bash
# Runs the activation scripts whose results depend on the machine or the user. Added by envpack.
#
# For each variable that is to change, it writes a line that sh, fish and libenvpack.so can all read
# to descriptor 3. The last line is ": done".

_envpack_root=$_ENVPACK_ACTIVE
_envpack_scripts=()
_envpack_search_paths=

declare -A _envpack_before
for _envpack_name in $(compgen -e); do
  _envpack_before[$_envpack_name]=${!_envpack_name}
done

_envpack_report() {
  set +eu
  local IFS=$'\n' name value old mark
  for name in $(compgen -e); do
    case $name in _ | SHLVL | PWD | OLDPWD) continue ;; esac
    value=${!name}
    if [[ ${_envpack_before[$name]+set} ]]; then
      old=${_envpack_before[$name]} mark=_ENVPACK_SET_$name
      [[ $value != "$old" ]] || continue
      # The script has overwritten a value from outside. docs/relocation.md has the rule.
      if [[ (-z $old || $value != *"$old"*) && ${!mark-unset} != "$old" ]]; then
        if [[ " $_envpack_search_paths " == *" $name "* ]]; then
          value+=${old:+:$old}
        elif [[ $value != *"$_envpack_root"* ]]; then
          continue
        fi
      fi
    fi
    # In fish a backslash is special even inside single quotes.
    printf "_envpack_put %s '" "$name"
    while [[ $value == *[\'\\]* ]]; do
      old=${value%%[\'\\]*}
      printf "%s'\\\\%s'" "$old" "${value:${#old}:1}"
      value=${value:${#old}+1}
    done
    printf "%s'\n" "$value"
  done
  [[ -z $_envpack_finished ]] || echo ": done"
}

# A script that calls exit costs only the variables of the later ones.
_envpack_finished=
trap '_envpack_report >&3' EXIT
for _envpack_script in "${_envpack_scripts[@]}"; do
  # shellcheck source=/dev/null
  [[ ! -f $_envpack_root/$_envpack_script ]] || . "$_envpack_root/$_envpack_script" </dev/null
  set +aeu
done
_envpack_finished=yes
