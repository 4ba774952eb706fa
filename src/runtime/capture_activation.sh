# shellcheck shell=sh
# Sources the activation scripts named as arguments, then prints the exported variables, each
# ended by a NUL. Run by envpack while it packs.

# Some scripts write into their environment. The kernel forbids that where it can; these stand in
# where it cannot.
for _envpack_name in chmod cp install ln mkdir mv rm rmdir tee touch; do
  eval "$_envpack_name() { return 1; }"
done
set -C

for _envpack_script in "$@"; do
  # shellcheck source=/dev/null
  . "$_envpack_script" >/dev/null
  set +aeu
done
printf 'complete\0'
exec /usr/bin/env -0
