# An agent that may read one site and one folder, and writes only with a person's approval.
version: 1

defaults:
  timeout: 60s

servers:
  files:
    command: mcp-server-filesystem
    args: [workspace]
  browser:
    command: playwright-mcp
    args:
      - --headless
      - --isolated
      - --config=browser.json
      - --output-dir=.browser
      - --executable-path=${CHROMIUM:-/usr/bin/chromium}
      - ${BROWSER_SANDBOX:---sandbox}

tools:                                  # an entry named like a mounted tool adds keys to it
  files__read_text_file:
    permissions: {read: [workspace], paths: {path: read}}
  files__write_file:
    permissions: {write: [workspace], paths: {path: write}}
  browser__browser_navigate:
    effect: read
    permissions: {network: [127.0.0.1], urls: [url]}
  browser__browser_snapshot:
    effect: read
    input_schema: {type: object, properties: {}}    # the server's own lets it write a file

policy:
  default: deny                         # so a tool that a server gains later is denied too
  rules:
    - id: look
      tools: [files__read_text_file, browser__browser_navigate, browser__browser_snapshot]
      then: allow
    - id: ask-before-writing
      tools: [files__write_file]
      then: confirm
      reason: It replaces whatever the file holds.
    - id: no-scripts
      tools: [browser__browser_evaluate, browser__browser_run_code*]
      then: deny
      reason: A script could do what the other rules forbid.

profiles:                               # what a model is shown, out of some forty tools
  agent:
    tools: [files__read_text_file, files__write_file, browser__browser_navigate, browser__browser_snapshot]
