# Fails a pull request that makes a join slower, larger or wrong. See docs/regressions.md.
name: gate

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      # This is the pull request merged into its target, which is the first parent.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Gate the merge against its target
        run: scripts/gate 'HEAD^1..HEAD' --markdown gate.md --junit gate.xml
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('gate.md') != '' }}
        run: cat gate.md >>"$GITHUB_STEP_SUMMARY"
      - name: Keep the verdicts
        if: ${{ !cancelled() && hashFiles('gate.xml') != '' }}
        uses: actions/upload-artifact@v4
        with:
          name: gate
          path: |
            gate.md
            gate.xml
