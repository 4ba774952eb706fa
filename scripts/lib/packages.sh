# shellcheck shell=bash
# Installing Debian packages. Needs common.sh.

# install_packages PACKAGE...: calls apt only if one of them is missing.
install_packages() {
  if ! have dpkg-query || ! have apt-get; then
    step "This is not Debian or Ubuntu, so nothing is installed for you."
    step "If the next step fails, install your distribution's equivalents of: $*"
    return
  fi

  local package missing=()
  for package in "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) != *[ih]i\ * ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} == 0)); then
    return
  fi

  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    have sudo || die "packages are missing, and there is no sudo to install them with" \
      "as root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  step "Installing ${missing[*]}"
  # One unreachable third-party source fails the update, though the lists we need are fresh.
  "${apt[@]}" update || step "apt-get update failed; trying with the package lists at hand"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2
}
