# Builds the app for each system, installs it as a user would, and has it test itself.
# A tag such as v1.0 also gets a draft release with the three files.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # The Linux app runs only where glibc is as new as the builder's.
        os: [ubuntu-24.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Get the libraries that Qt needs, to go into the bundle
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq xvfb libegl1 libxkbcommon-x11-0 libxcb-cursor0 \
            libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libwayland-cursor0 libwayland-egl1
      - name: Get NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --yes --no-progress
      - run: python run.py bundle
      - name: Self-test on Linux
        if: runner.os == 'Linux'
        run: |
          tar -xf dist/*.tar.gz -C "$RUNNER_TEMP"
          chmod -R a-w "$RUNNER_TEMP/language-model-studio"
          xvfb-run -a env PATH=/nowhere "$RUNNER_TEMP/language-model-studio/lmstudio" --self-test
      - name: Self-test on macOS
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -mountpoint "$RUNNER_TEMP/image"
          "$RUNNER_TEMP/image/Language Model Studio.app/Contents/MacOS/lmstudio" --self-test
      - name: Self-test on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Start-Process (Get-Item dist/*.exe).FullName -ArgumentList /S -Wait
          & "$env:LOCALAPPDATA\Programs\Language Model Studio\lmstudio.exe" --self-test
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist/*
          compression-level: 0
          if-no-files-found: error
  draft:
    if: github.ref_type == 'tag'
    needs: bundle
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
