# shellcheck shell=sh
# Arguments: the root, then each activation script as an absolute path or as its code. Runs them, then
# prints the exported variables, each ended by a NUL. Run by envpack while it packs.
_envpack_root=$1
shift

# Some scripts write into their environment. The kernel forbids that where it can; these stand in
# where it cannot.
for _envpack_name in chmod cp install ln mkdir mv rm rmdir tee touch; do
  eval "$_envpack_name() { return 1; }"
done
set -C

# In a function, so that `return` ends only that script.
_envpack_run_code() { eval "$1"; }

for _envpack_script in "$@"; do
  # shellcheck source=/dev/null
  case $_envpack_script in
    /*) . "$_envpack_script" ;;
    *) _envpack_run_code "$_envpack_script" ;;
  esac >/dev/null
  set +aeu
done
printf 'complete\0'
exec /usr/bin/env -0
