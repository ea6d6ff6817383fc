name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  draft:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md
        env:
          GH_TOKEN: ${{ github.token }}

  build:
    needs: draft
    strategy:
      matrix:
        include:
          - { os: ubuntu-22.04, name: linux-x86_64, binary: fechner }
          - { os: windows-latest, name: windows-x86_64, binary: fechner.exe }
          - { os: macos-latest, name: macos-arm64, binary: fechner }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: scripts/install-packages
      - run: cargo +1.95 build --release --locked
      - name: Simulate and fit a session
        run: |
          target/release/fechner simulate demo --data "$RUNNER_TEMP/data"
          target/release/fechner fit "$RUNNER_TEMP/data" --out "$RUNNER_TEMP/report"
      - name: Upload
        run: |
          cp target/release/${{ matrix.binary }} .
          tar czf fechner-${{ matrix.name }}.tar.gz ${{ matrix.binary }} README.md LICENSE docs
          gh release upload "$GITHUB_REF_NAME" fechner-${{ matrix.name }}.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
