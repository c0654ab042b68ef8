# Tests your firmware with pqrig on every commit. Copy it to .github/workflows/.
name: firmware

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      PQRIG_SOURCE: ${{ vars.PQRIG_SOURCE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/pqrig
          key: pqrig-${{ runner.os }}-${{ vars.PQRIG_SOURCE }}
      - run: pip install "$PQRIG_SOURCE"
      - run: pqrig setup
      - run: make
      - run: robot --outputdir out --xunit xunit.xml *.robot
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: robot
          path: out/
