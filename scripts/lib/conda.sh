# shellcheck shell=bash
# Programs from conda-forge, through whichever installer the machine has. Needs common.sh.

# Prints the installer's path, or fails. Shell integration may leave it off PATH.
conda_program() {
  type -P micromamba || type -P mamba || type -P conda ||
    printenv MAMBA_EXE || printenv CONDA_EXE
}

have_conda() {
  conda_program >/dev/null
}

# cached_env NAME SPEC...: prints the prefix of an environment in the tests' cache.
cached_env() {
  system_python -m support.conda_envs "$@"
}
