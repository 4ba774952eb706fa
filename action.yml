name: envpack
description: Pack a Python environment into an archive for Spark, and check that it will start.

inputs:
  from:
    description: A file to install the environment from, such as uv.lock or pixi.lock.
  prefix:
    description: The environment's directory. Without it or a name, the active one or the project's.
  name:
    description: The name of a conda, mamba or micromamba environment.
  output:
    description: The archive, which is replaced if it exists. {digest} and {inputs} are filled in.
    default: env-{digest}.tar.gz
  upload:
    description: A directory to store it in, such as s3://bucket/envs/.
  compare-with:
    description: An earlier archive or report. The job's summary lists the packages that differ.
  max-growth:
    description: Fail if the archive is larger than that one by more, as in 20MB.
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
  uri:
    description: Where it was uploaded, if it was.
    value: ${{ steps.pack.outputs.uri }}
  report:
    description: The path of a file that holds the output of `envpack pack --json`.
    value: ${{ steps.pack.outputs.report }}

runs:
  using: composite
  steps:
    - id: name
      if: inputs.from != ''
      shell: bash
      run: python3 -IB "$GITHUB_ACTION_PATH/scripts/github_action.py" name
      # An expression inside `run` would become shell code. A variable stays text.
      env:
        INPUTS: ${{ toJSON(inputs) }}
    - if: steps.name.outputs.key != ''
      uses: actions/cache@v4
      with:
        path: ${{ steps.name.outputs.cache }}
        key: envpack-${{ steps.name.outputs.key }}
    - id: pack
      shell: bash
      run: python3 -IB "$GITHUB_ACTION_PATH/scripts/github_action.py" pack
      env:
        INPUTS: ${{ toJSON(inputs) }}
