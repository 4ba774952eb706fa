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
    "${ENVPACK_ROOT:-${_envpack_root:-/nonexistent}}/bin/activate" \
    "./$_envpack_alias/bin/activate" ./bin/activate; do
    case $_envpack_file in 1[0-9]) _envpack_file=/proc/$_envpack_pid/fd/$_envpack_file ;; esac
    [ -f "$_envpack_file" ] || continue
    _envpack_file=$(command -p readlink -f -- "$_envpack_file")
    _envpack_found=${_envpack_file%/bin/activate}
    [ -d "$_envpack_found/.envpack" ] && return 0
  done
  echo "activate: cannot find the environment: set ENVPACK_ROOT to its directory" >&2
  return 1
}

# Only the first change to a variable is noted for deactivate.
_envpack_export() {
  case $_envpack_undo in *"unset _envpack_old_$1;"*) ;; *)
    eval "[ -z \"\${$1+set}\" ] || _envpack_old_$1=\$$1"
    _envpack_undo="if [ -n \"\${_envpack_old_$1+set}\" ]; then $1=\$_envpack_old_$1; else unset $1; fi
unset _envpack_old_$1; $_envpack_undo"
    ;;
  esac
  export "$1=$2"
}

# These three follow the same rules as activation.c in libenvpack.so.

# _envpack_read NAME: sets _envpack_had, and _envpack_old to the value that came from outside.
_envpack_read() {
  eval "_envpack_had=\${$1+yes} _envpack_old=\${$1-} _envpack_mark=\${_ENVPACK_SET_$1-}"
  # shellcheck disable=SC2154
  [ -z "$_envpack_old" ] || [ "$_envpack_old" != "$_envpack_mark" ] ||
    eval "_envpack_had=\${_ENVPACK_OLD_$1+yes} _envpack_old=\${_ENVPACK_OLD_$1-}"
}

# _envpack_put NAME VALUE
_envpack_put() {
  _envpack_read "$1"
  case $_envpack_had,${ENVPACK_KEEP-}, in yes*,"$1",*) return 0 ;; esac
  _envpack_export "$1" "$2"
  [ "$1" != PATH ] || return 0
  _envpack_export "_ENVPACK_SET_$1" "$2"
  [ -z "$_envpack_had" ] || _envpack_export "_ENVPACK_OLD_$1" "$_envpack_old"
}

# _envpack_set NAME VALUE VALUE_IF_SET, after _envpack_read NAME
_envpack_set() {
  if [ -n "$_envpack_old" ] || { [ -n "$_envpack_had" ] && [ -z "$3" ]; }; then
    _envpack_put "$1" "$3"
  else
    _envpack_put "$1" "$2"
  fi
}

# shellcheck disable=SC2317
_envpack_run_scripts() {
  eval "$(_envpack_bash=$(command -v bash || command -pv bash) &&
    "$_envpack_bash" "$_envpack_root/.envpack/run_scripts.sh" 3>&1 >/dev/null)"
}

# Packed programs open the anchor themselves. This is for the node's, such as make, when they read
# a file of the environment. dash stops at descriptor 9.
_envpack_open_anchor() {
  [ "$_envpack_anchor" != 0 ] || return 0
  _envpack_file=/proc/self/fd/$_envpack_anchor
  if [ -e "$_envpack_file" ]; then
    # Only the anchor of another packed environment gives way.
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
  if [ "${_ENVPACK_ACTIVE-}" != "$_envpack_root" ]; then
    _envpack_export _ENVPACK_ACTIVE "$_envpack_root"
    _envpack_variables
  fi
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
