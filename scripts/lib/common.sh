# shellcheck shell=bash
# Sourced first by every script: the repository's location, and messages.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export repository

step() {
  printf '==> %s\n' "$*" >&2
}

# die MESSAGE [HINT]
die() {
  printf 'error: %s\n' "$1" >&2
  if (($# > 1)); then
    printf '  hint: %s\n' "$2" >&2
  fi
  exit 1
}

skip() {
  if [[ ${CI:-} == true ]]; then
    die "cannot run $*" "with CI=true a skip is a failure"
  fi
  step "Skipped $*"
}

have() {
  command -v "$1" >/dev/null
}

# Debian's python3-* packages serve this interpreter, not one from conda or pyenv on PATH.
system_python() {
  PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$repository/tests:$repository/scripts" /usr/bin/python3 "$@"
}
