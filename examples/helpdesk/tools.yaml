# Contracts for the helpdesk in service.py. To watch them work: python play.py
version: 1

context:
  user_email: {required: true}
  token: {env: HELPDESK_TOKEN, secret: true, required: true}

tools:
  open_ticket:
    description: Open a helpdesk ticket. Use it when the user reports an IT problem. Returns its id.
    effect: write
    input_schema: &problem
      type: object
      properties:
        summary: {type: string, description: The problem in one line.}
        urgency: {enum: [low, high], default: low, description: High only if work is blocked.}
      required: [summary]
    output_schema: {type: object, properties: {id: {type: string}}, required: [id]}
    inject: {reporter: user_email}            # the model cannot choose whose ticket it is
    run:
      http:
        url: ${HELPDESK_URL}/tickets
        headers: {Authorization: "Bearer ${context.token}", Idempotency-Key: "${call.key}"}
        json: {summary: "${args.summary}", urgency: "${args.urgency}", reporter: "${args.reporter}"}
    idempotent: true                          # true only because the service honours that key
    retry: {attempts: 3, backoff: 100ms}
    dedupe: {key: [summary], for: 24h}
    rate_limit: 10/min
    fallback: email_helpdesk
    undo: {tool: close_ticket, args: {id: "${result.id}"}}
    examples:
      - {args: {summary: VPN drops}, context: {user_email: pat@example.com}, mock: {id: T-1}}
      - {args: {summary: VPN drops, reporter: sam@example.com}, expect: {code: reserved-argument}}

  close_ticket:
    description: Close a ticket. Use it when the problem is gone. Returns the closed ticket.
    effect: write
    idempotent: true
    input_schema:
      type: object
      properties: {id: {type: string, description: "The ticket's id, such as T-1."}}
      required: [id]
    run:
      http:
        method: DELETE
        url: ${HELPDESK_URL}/tickets/${args.id}
        headers: &signed_in {Authorization: "Bearer ${context.token}"}

  email_helpdesk:
    description: Queue an email to the helpdesk. Use it when tickets are down. Returns the mail's id.
    effect: write
    input_schema: *problem
    inject: {reporter: user_email}
    run: {python: "outbox:email_helpdesk"}
    dedupe: {key: [summary]}

  get_employee:
    description: Look up an employee. Use it before an order. Returns whether they are active.
    effect: read
    input_schema: &employee
      type: object
      properties: {employee: {type: string, description: "The employee's id, such as E-1."}}
      required: [employee]
    run:
      http: {url: "${HELPDESK_URL}/employees/${args.employee}", headers: *signed_in}

  order_laptop:
    description: Order a laptop and wait until it is ready. Use it for new staff. Returns the job.
    effect: destructive                       # so it asks for approval
    input_schema: *employee
    requires: [{tool: get_employee, same: [employee], result: {active: true}}]
    run:
      http: {url: "${HELPDESK_URL}/laptops", headers: *signed_in, json: {for: "${args.employee}"}}
    dedupe: true                              # this endpoint takes no key, so it is never retried
    poll:
      tool: get_job
      args: {id: "${result.job}"}
      until: {state: {enum: [done, failed]}}
      every: 200ms
    fails_when: {state: failed}

  get_job:
    description: See how far an order has come. Use it with a job's id. Returns its state.
    effect: read
    input_schema:
      type: object
      properties: {id: {type: string, description: "The job's id, such as J-1."}}
      required: [id]
    run:
      http: {url: "${HELPDESK_URL}/jobs/${args.id}", headers: *signed_in}

profiles:
  assistant: {tools: [open_ticket, get_employee, order_laptop]}
