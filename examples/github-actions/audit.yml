# Copy this to .github/workflows/. It expects mission-ledger among the project's devDependencies.
name: Audit the mission

# The recheck runs the pull request's own code, so never use pull_request_target here.
on:
  pull_request:
    paths: [.mission/**]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # A check may need history or tags, and a JUnit criterion looks at the baseline's commit.
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Allow the sandbox that the checks run in
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      # After `mission finish`, both commands read the newest mission in .mission/archive.
      - name: Replay every decision, and measure again
        run: npx --no -- mission audit --recheck
      - name: Put the report in the job's summary
        if: ${{ !cancelled() }}
        run: npx --no -- mission report --format md >> "$GITHUB_STEP_SUMMARY"
