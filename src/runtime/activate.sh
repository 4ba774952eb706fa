# shellcheck shell=sh
# Activates this environment in bash, zsh or dash:  . bin/activate
# Undo it with:  deactivate
# Without /proc, dash cannot tell which file it is sourcing: set ENVPACK_ROOT to the environment.

_envpack_alias=environment
_envpack_anchor=0

_envpack_variables() {
  : "variables"
}

_envpack_find_root() {
  if [ -n "${ZSH_VERSION-}" ]; then
    eval '_envpack_file=${(%):-%x}'
  else
    # shellcheck disable=SC3028
    _envpack_file=${BASH_SOURCE-}
  fi
  # dash keeps the file open on a descriptor from 10 up. In a subshell, $$ is not that process.
  _envpack_pid=$$
  [ ! -r /proc/self/stat ] || IFS=' ' read -r _envpack_pid _envpack_found </proc/self/stat
  for _envpack_file in "$_envpack_file" 19 18 17 16 15 14 13 12 11 10 \
    "${ENVPACK_ROOT:-/nonexistent}/bin/activate" "./$_envpack_alias/bin/activate" ./bin/activate; do
    case $_envpack_file in 1[0-9]) _envpack_file=/proc/$_envpack_pid/fd/$_envpack_file ;; esac
    [ -f "$_envpack_file" ] || continue
    _envpack_file=$(command -p readlink -f -- "$_envpack_file")
    _envpack_found=${_envpack_file%/bin/activate}
    [ -d "$_envpack_found/.envpack" ] && return 0
  done
  echo "activate: cannot find the environment: set ENVPACK_ROOT to its directory" >&2
  return 1
}

_envpack_export() {
  eval "[ -z \"\${$1+set}\" ] || _envpack_old_$1=\$$1"
  _envpack_undo="if [ -n \"\${_envpack_old_$1+set}\" ]; then $1=\$_envpack_old_$1; else unset $1; fi
unset _envpack_old_$1
$_envpack_undo"
  export "$1=$2"
}

# The mark tells the Python of another packed environment that the user did not set this.
_envpack_set() {
  _envpack_export "$1" "$2"
  _envpack_export "_ENVPACK_SET_$1" "$2"
}

# Native programs reach the environment through /proc/self/fd/N. dash stops at descriptor 9.
_envpack_open_anchor() {
  [ "$_envpack_anchor" != 0 ] || return 0
  _envpack_file=/proc/self/fd/$_envpack_anchor
  if [ -e "$_envpack_file" ]; then
    # Only another packed environment that drew the same number gives way.
    # shellcheck disable=SC3013
    [ -d "$_envpack_file/.envpack" ] && ! [ "$_envpack_file" -ef "$_envpack_root" ] || return 0
  fi
  # shellcheck disable=SC3045
  [ "$(ulimit -n)" -gt "$_envpack_anchor" ] || return 0
  if [ -n "${BASH_VERSION-}" ]; then
    eval "exec $_envpack_anchor<\"\$_envpack_root\""
    _envpack_undo="exec $_envpack_anchor<&-; $_envpack_undo"
  elif [ -n "${ZSH_VERSION-}" ]; then
    # zsh hands out only the lowest free number.
    eval 'local fd=0 spare; spare=()
      [[ ! -e $_envpack_file ]] || { fd=$_envpack_anchor; exec {fd}<&-; fd=0; }
      while ((fd < _envpack_anchor)); do exec {fd}<"$_envpack_root"; spare+=($fd); done
      for fd in $spare; do ((fd == _envpack_anchor)) || exec {fd}<&-; done'
    _envpack_undo="_envpack_fd=$_envpack_anchor; exec {_envpack_fd}<&-; $_envpack_undo"
  fi
}

if _envpack_find_root; then
  eval "${_envpack_undo-}"
  _envpack_undo=
  _envpack_root=$_envpack_found
  # shellcheck disable=SC2034
  _envpack_url=$(printf '%s\n' "$_envpack_root" | command -p sed 's/%/%25/g; s/ /%20/g')
  _envpack_variables
  _envpack_open_anchor
  hash -r 2>/dev/null || :

  deactivate() {
    eval "$_envpack_undo"
    _envpack_undo=
    hash -r 2>/dev/null || :
    unset -f deactivate
  }
else
  false
fi
