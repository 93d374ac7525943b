# Save as .github/workflows/tools.yml
name: Tools

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  contracts:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # only for the upload to code scanning
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # HEAD^ is the base of a pull request, or the commit before a push
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"

      # requirements.txt holds toolctl-harness, and whatever your handlers import.
      - name: Install into .venv, where an interpreter key may point
        run: |
          python -m venv .venv
          .venv/bin/pip install -r requirements.txt
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"

      - name: Lint the contracts, and look for breaking changes
        run: toolctl validate --against HEAD^ --target openai --target anthropic --format github

      - name: Run the contracts' examples
        if: ${{ !cancelled() }}
        run: toolctl test --junit toolctl-junit.xml

      # The last two steps are optional. They need code scanning to be turned on.
      - name: Write the findings as SARIF
        if: ${{ !cancelled() }}
        run: toolctl validate --format sarif > toolctl.sarif || [ $? -eq 1 ]

      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: toolctl.sarif
          category: toolctl
