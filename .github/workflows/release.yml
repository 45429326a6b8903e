name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each runner is native, so that it can run what it builds.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, archive: gztar }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, archive: gztar }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, archive: gztar }
          - { runner: macos-15, target: aarch64-apple-darwin, archive: gztar }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, archive: zip }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          package-manager-cache: false
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --out wheels
      # Built like the wheel, the binary needs an older glibc than one built on the runner.
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          working-directory: .github/binary
          args: --release --out ../../binary
      - name: Install the wheel and run it
        run: |
          python -m pip install --no-index wheels/*.whl
          if [[ $(schemacap --version) != "schemacap ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::the tag $GITHUB_REF_NAME is not the version in Cargo.toml"
            exit 1
          fi
          schemacap rewrite --prove schemas/catalog.json -o capped.json
          schemacap check capped.json
          python -c 'import json, schemacap; assert not schemacap.check(json.load(open("capped.json", "rb"))["tools"])["findings"]'
      - name: Pack the binary
        env:
          TARGET: ${{ matrix.target }}
          ARCHIVE: ${{ matrix.archive }}
        run: |
          name="schemacap-$GITHUB_REF_NAME-$TARGET"
          mkdir dist "$name"
          python -m zipfile --extract binary/*.whl unpacked
          install -m 755 unpacked/*.data/scripts/schemacap* "$name"
          cp README.md LICENSE-* "$name"
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "dist/$name" "$ARCHIVE" . "$name"
          cp wheels/*.whl dist
      - name: Pack the npm package, install it and run it
        env:
          TARGET: ${{ matrix.target }}
          # On Linux, a container has written to the usual folder.
          CARGO_TARGET_DIR: npm-target
        run: |
          tarball=$(SCHEMACAP_BINARY=$(echo unpacked/*.data/scripts/schemacap*) bindings/node/build)
          cp "$tarball" "dist/schemacap-$GITHUB_REF_NAME-$TARGET-npm.tgz"
          mkdir consumer && cd consumer
          npm install --prefix . --offline --no-audit --no-fund ../dist/*-npm.tgz
          node_modules/.bin/schemacap check ../capped.json
          node -e 'process.exit(require("schemacap").check(require("../capped.json").tools).findings.length)'
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  # The only job that may write runs none of the project's code.
  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Attach everything to a release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum schemacap-* >SHA256SUMS
          flags=(--verify-tag --generate-notes)
          if [[ $GITHUB_REF_NAME == *-* ]]; then flags+=(--prerelease); fi
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" schemacap-* SHA256SUMS
