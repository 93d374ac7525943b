# A learning assistant. Try: toolctl list, toolctl test, toolctl validate --strict
version: 1

defaults:
  timeout: 10s

tools:
  search_notes:
    description: >-
      Search the course notes for passages on a topic. Use it before answering any question about
      the course. Returns the best passages first, each with its source file and line.
    effect: read
    run: {python: "toolctl.starter.assistant:search_notes"}   # the schemas come from the function's signature
    examples:
      - name: finds the passage on a topic
        args: {query: spaced repetition, limit: 1}
        expect: {data: {passages: [{source: course/memory.md}]}}
      - name: an empty search is an answer
        args: {query: photosynthesis}
        expect: {data: {passages: []}}
      - name: refuses a misspelt argument
        args: {qeury: variance}
        expect: {stage: parameterization}

  calculate:
    description: >-
      Work out an arithmetic expression exactly. Use it for any sum, in place of mental arithmetic.
      Returns the expression and its value.
    effect: read
    run: {python: "toolctl.starter.assistant:calculate"}
    lint: {ignore: [unclear-name]}            # toolctl explain unclear-name says what this quiets
    examples:
      - name: follows precedence
        args: {expression: 2 + 3 * sqrt(16)}
        expect: {data: {value: 14}}
      - name: runs no code
        args: {expression: "__import__('os').getcwd()"}
        expect: {stage: parameterization, code: rejected-arguments}
      - name: reports a division by zero
        args: {expression: 1 / 0}
        expect: {stage: execution}

  save_note:
    description: >-
      Save a study note as a Markdown file in the notes folder. Use it when the learner asks to keep
      something. Returns the file's path and size.
    effect: write
    idempotent: true                          # saving the same note again changes nothing
    run: {python: "toolctl.starter.assistant:save_note"}
    permissions:
      write: [notes]
      paths: {path: write}                    # path must lead into a folder under write
    examples:
      - name: saves inside the notes folder
        args: {path: notes/week-1.md, text: Review on days 1 and 3.}
        mock: {path: notes/week-1.md, bytes: 24}
        expect: {data: {path: notes/week-1.md}}
      - name: refuses a path that climbs out
        args: {path: notes/../course/memory.md, text: Gone.}
        expect: {stage: permission, code: path-out-of-bounds}
