name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/pqrig
          key: pqrig-${{ runner.os }}-${{ hashFiles('src/pqrig/toolchain/pins.toml') }}
      - run: make test
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: robot
          path: out/robot/
