# Runs code that a model wrote. It needs bubblewrap. Try: toolctl test
version: 1

tools:
  run_python:
    description: >-
      Run a Python script. Use it to compute or analyse something. It can read data/, write out/,
      and has no network. Returns what the script prints, or the end of its traceback.
    effect: write
    input_schema:
      type: object
      properties:
        code: {type: string, maxLength: 20000, description: A whole script that prints its answer.}
      required: [code]
    output_schema: {type: string}             # what it prints stays text, even if it looks like JSON
    run: {command: [python3, -I, "-"], stdin: "${args.code}"}
    permissions: {read: [data], write: [out]}
    sandbox: {memory: 200MB, processes: 16}
    timeout: 3s
    max_output: 8kB
    examples:
      - name: gives what the script prints
        live: true
        args:
          code: |
            import csv
            print(sum(int(row["tickets"]) for row in csv.DictReader(open("data/week.csv"))))
        expect: {data: "42"}
      - name: gives the script's error
        live: true
        args: {code: print(1 / 0)}
        expect: {code: command-failed}
      - name: cannot read what is not granted
        live: true
        args: {code: print(open("tools.yaml").read())}
        expect: {code: command-failed}
      - name: has no network but a loopback of its own
        live: true
        args: {code: "import socket; print([name for _, name in socket.if_nameindex()])"}
        expect: {data: "['lo']"}
      - name: is bounded in memory
        live: true
        args: {code: bytearray(500_000_000)}
        expect: {stage: execution}
      - name: is stopped when it runs too long
        live: true
        args: {code: "import time; time.sleep(60)"}
        expect: {code: timeout}
