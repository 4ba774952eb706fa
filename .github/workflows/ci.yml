name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: "17"
      # The tests hide the source environment in a mount namespace, which Ubuntu 24.04 keeps for root.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: python3 -m venv .venv
      - id: pack
        uses: ./
        with:
          prefix: .venv
          max-size: 200MB
          sbom: sbom.json
          options: --target=yarn
      - name: Run Python from the archive
        env:
          ARCHIVE: ${{ steps.pack.outputs.archive }}
          SHA256: ${{ steps.pack.outputs.sha256 }}
        run: |
          sha256sum --check <<<"$SHA256  $ARCHIVE"
          rm -r .venv
          mkdir environment
          tar -xzf "$ARCHIVE" -C environment
          environment/bin/python -c 'import ssl, sqlite3'
