name: envpack
description: Pack a Python environment into an archive for Spark, and check that it will start.

inputs:
  prefix:
    description: The environment's directory. Without it or a name, the active one or ./.venv.
  name:
    description: The name of a conda, mamba or micromamba environment.
  output:
    description: The archive, which is replaced if it exists. {digest} names it by content.
    default: env-{digest}.tar.gz
  max-size:
    description: Fail if the archive is larger, as in 500MB.
  sbom:
    description: A file for a CycloneDX list of the packages.
  options:
    description: More arguments for `envpack pack`, such as --target=yarn, one on each line.
  strict:
    description: Whether warnings fail the step, true or false.
    default: "false"
  envpack:
    description: The envpack program. Without it, the action builds its own sources.

outputs:
  archive:
    description: The archive's path.
    value: ${{ steps.pack.outputs.archive }}
  sha256:
    description: Its SHA-256.
    value: ${{ steps.pack.outputs.sha256 }}
  size:
    description: Its size in bytes.
    value: ${{ steps.pack.outputs.size }}
  report:
    description: The path of a file that holds the output of `envpack pack --json`.
    value: ${{ steps.pack.outputs.report }}

runs:
  using: composite
  steps:
    - id: pack
      shell: bash
      run: python3 -IB "$GITHUB_ACTION_PATH/scripts/github_action.py"
      # An expression inside `run` would become shell code. A variable stays text.
      env:
        INPUT_PREFIX: ${{ inputs.prefix }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_OUTPUT: ${{ inputs.output }}
        INPUT_MAX_SIZE: ${{ inputs.max-size }}
        INPUT_SBOM: ${{ inputs.sbom }}
        INPUT_OPTIONS: ${{ inputs.options }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_ENVPACK: ${{ inputs.envpack }}
