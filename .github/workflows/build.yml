name: Test and build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    env:
      TIKTOKEN_CACHE_DIR: ${{ github.workspace }}/build/home/cache
    steps:
      - name: Keep the fixtures' line endings
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python packaging/bootstrap.py setup
      - name: Fetch the vocabulary, which tests never do
        run: TPSGUI_HOME=build/home python packaging/bootstrap.py run vocabulary
      - name: Lint
        if: runner.os == 'Linux' && matrix.python == '3.11'
        run: |
          .venv/bin/ruff check .
          .venv/bin/ruff format --check .
          .venv/bin/mypy
          .venv/bin/mypy --platform win32
          .venv/bin/mypy --platform darwin
          .venv/bin/lint-imports
      - run: python packaging/bootstrap.py test

  bundle:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        include:
          # A Linux bundle needs a glibc as new as its builder's, so build on an old one.
          - os: ubuntu-latest
            container: python:3.13-bookworm
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        if: runner.os != 'Linux'
        with:
          python-version: "3.13"
      - name: Build, and race through the frozen window under X
        if: runner.os == 'Linux'
        run: |
          python packaging/bootstrap.py run --version # installs Qt's system libraries
          apt-get update
          apt-get install -y --no-install-recommends ffmpeg xauth xvfb
          xvfb-run python packaging/build.py
      - name: Build, and race through the frozen window
        if: runner.os != 'Linux'
        run: python packaging/build.py
      - uses: actions/upload-artifact@v6
        with:
          name: tpsgui-${{ runner.os }}
          path: |
            dist/*.tar.gz
            dist/*.zip
          if-no-files-found: error
