# shellcheck shell=bash
# Debian's and Ubuntu's packages. None of them is, or pulls in, a GPU driver.

missing_packages=()

is_installed() { [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]; }

want_packages() {
  local package
  for package; do is_installed "$package" || missing_packages+=("$package"); done
}

# want_command COMMAND PACKAGE: a command from anywhere else is as good.
want_command() { have "$1" || missing_packages+=("$2"); }

want_pip() { python3 -m pip --version &>/dev/null || missing_packages+=(python3-pip ca-certificates); }

install_missing_packages() {
  ((${#missing_packages[@]})) || return 0
  if ! have apt-get; then
    say "This is not Debian or Ubuntu. Going on as if these were there: ${missing_packages[*]}"
    return
  fi
  local install=(apt-get install -y --no-install-recommends "${missing_packages[@]}")
  if (($(id -u) != 0)); then
    printf 'Some packages are missing, and installing them needs root. Run this, then try again:\n\n' >&2
    printf '  sudo apt-get update && sudo %s\n\n' "${install[*]}" >&2
    exit 1
  fi
  say "Installing with apt: ${missing_packages[*]}"
  # One unreachable source fails the update, though the others may well have what is needed.
  apt-get update -qq || say "Some package lists could not be updated"
  DEBIAN_FRONTEND=noninteractive "${install[@]}" || die "apt could not install: ${missing_packages[*]}"
}

# install_wheels FOLDER REQUIREMENT...: the folder appears whole or not at all.
install_wheels() {
  local folder=$1
  shift
  if [[ -f $folder/requirements && $(<"$folder/requirements") == "$*" ]]; then return; fi
  say "Installing from PyPI into $folder: $*"
  rm -rf "$folder" "$folder.partial"
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --only-binary=:all: --target "$folder.partial" "$@" ||
    die "pip could not install: $*"
  printf '%s\n' "$*" >"$folder.partial/requirements"
  mv "$folder.partial" "$folder"
}
