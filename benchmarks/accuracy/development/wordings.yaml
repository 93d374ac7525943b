# Model-written wordings that the rules were developed on. %name% stands for a value of the call.
unknown_tool:
- 'Error: unknown tool %tool%'
- 'Error: %tool% is not a valid tool, try one of the others.'
- '{"error": {"code": -32601, "message": "Method not found"}}'
- Tool '%tool%' does not exist.
- No function named %tool% is registered
- 'NameError: name ''%tool%'' is not defined'
- 'Unsupported operation: %tool%'
- Sorry, there's no handler for %tool%.
- 'Error: %tool% is not available in this environment'
- I don't know a tool called %tool%
- 'Error: Unknown action %tool%'
- 'ModelBehaviorError: Tool %tool% not found in agent Support'
- '<tool_use_error>Error: No such tool available: %tool%</tool_use_error>'
- There is nothing called %tool% in the toolbox.
- '{"error": "function_not_found", "name": "%tool%"}'
- 'KeyError: ''%tool%'''
- Requested function "%tool%" was never declared.
- '%tool%: unrecognized. Did you mean another one?'
- 'Cannot dispatch %tool%: it isn''t part of this toolset'
- 'Error: the tool you tried to use is not provided to this assistant'
- '%tool% not implemented'
- '404: no route for /tools/%tool%'
- 'Error: Tool "%tool%" is not recognised by the runtime.'
- '{"error": "No handler registered for %tool%"}'
- 'AttributeError: ''Toolkit'' object has no attribute ''%tool%'''
- 'Invalid function name: %tool%'
- 'Error: %tool% is not one of the tools you were given.'
- 'ToolNotFoundError: %tool%'
- The model tried to call unavailable tool '%tool%'.
- 'Error: unable to locate an implementation for %tool%'
- Unrecognised capability requested (%tool%).
- 'Error: nonexistent function %tool%'
- 'Error: ''%tool%'' is not a tool I can run'
- 'Tool %tool% was not found. Available: search, lookup'
- '{"error": {"code": "UNKNOWN_TOOL"}}'
- 'ValueError: no tool with name %tool%'
- 'Error: the function %tool% doesn''t appear in the schema you were sent'
- Could not resolve '%tool%' to a callable.
- 'Error: %tool% is undefined'
- Bad tool name.
- 'Error: this server does not expose %tool%'
- unknown method %tool%
prerequisite:
- 'Error: you must verify the customer''s identity first'
- 'Error: call start_session before %tool%'
- 'Precondition failed: the account has not been verified yet'
- '{"error": "a prior lookup is required"}'
- 'Error: identity check required before this step'
- Cannot continue until the user has been looked up.
- 'Error: no active session. Start one and then retry.'
- 'Error: out of order; fetch the record and then call %tool%'
- 'Error: user must be authenticated with find_user before making changes'
- 'You skipped a step: obtain a quote, and only then commit.'
- '{"error": "FAILED_PRECONDITION", "message": "No draft has been started"}'
- 'Error: this can only be done after the account has been loaded'
- 'Error: %tool% called too early; the record hasn''t been opened'
- 428 Precondition Required
- Look the customer up before you try this.
- 'Error: eligibility check has not been run'
- Step 1 (verification) is incomplete, so step 2 cannot begin.
- 'Error: %tool% depends on an earlier call to prepare_change'
- 'Error: customer has not been identified. Identify the customer, then try again.'
- 'Error: missing prerequisite get_profile'
- '{"error": "session_not_initialized", "hint": "open a session first"}'
- 'Error: you have to accept the quote before it can be applied'
- File has not been read yet. Read it first before writing to it.
- 'Error: this step requires a completed availability check'
- Operation attempted before setup was finished.
- 'Error: no prior lookup for this record in the current session'
- 'Error: run verify_identity and try again'
- 'Workflow violation: expected step ''review'' to precede this one'
- 'Error: authenticate the user before calling this tool'
- 'Error: the record must be fetched prior to modification'
- 'Cannot %verb%: the required confirmation step was not completed'
- '{"error": "PREREQUISITE_NOT_MET"}'
- 'Error: get_details needs to be called ahead of this'
- 'Error: nothing has been selected yet'
- You need an active cart for this. Create one with new_cart.
- 'Error: wrong order of operations'
- 'Error: identity not verified'
- 'Error: a hold must exist before it can be confirmed'
blocked:
- 'Error: %value% has already been modified'
- 'Error: this record can no longer be changed'
- '{"error": "conflict", "message": "not allowed in the current state"}'
- 'Error: only one change is permitted per record'
- '409 Conflict: a request for %value% is in progress'
- 'Error: %value% is locked by a previous update'
- 'Failed: the item was closed and takes no further changes'
- 'Error: invalid status for this operation'
- 'Error: non-editable record cannot be updated'
- 'Error: %value% was finalized a moment ago'
- '{"error": "ALREADY_PROCESSED"}'
- 'Too late: the earlier change sealed this record.'
- 'Error: a second amendment is not possible'
- 'IllegalStateException: transition from UPDATED is not allowed'
- 'Error: %value% has a pending change and accepts no others'
- Cannot do that now that it has gone to fulfilment.
- 'Error: duplicate request for %value%'
- '{"status": 423, "detail": "resource is held by your last operation"}'
- 'Error: record is no longer editable'
- 'Error: cannot modify after a change has been submitted'
- 'Error: %value% is in state ''processing'' and cannot be altered'
- '{"error": {"code": "conflict", "message": "Another update was applied"}}'
- This one has been dealt with; nothing more can be done to it.
- 'Error: modification limit reached for %value%'
- 'Error: only open records may be amended'
- 'Error: action not permitted on a completed request'
- '412 Precondition Failed: the ETag has changed'
- 'Error: %value% was just updated and is now frozen'
- 'Error: this has already been changed once and cannot be changed again'
- 'Error: the record is read-only following the last update'
- 'Error: status is ''submitted''; expected ''draft'''
- '{"error": "version conflict"}'
- 'Error: cannot %verb% something that is being processed'
- 'Error: edits are closed for %value%'
- Not possible any more, an earlier request took effect.
- 'Error: operation not allowed in current status'
- 'Error: %value% is not in a modifiable state'
- 'Error: there is an open request against %value%'
bad_json:
- 'Error: could not parse the arguments as JSON'
- 'JSONDecodeError: Expecting '','' delimiter: line 1 column 18'
- Unexpected end of input
- 400 Bad Request
- The call was garbled
- 'SyntaxError: Unexpected token } in JSON at position 31'
- 'Error: Unterminated string starting at: line 1 column 14'
- Could not read your input.
- '{"error": "parse_error"}'
- 'Error: internal error'
- 'Error: arguments are not valid JSON'
- Failed to parse tool input
- 'json.decoder.JSONDecodeError: Expecting value'
- Bad payload
- Error
- 'Error: malformed JSON in function arguments'
- Expecting property name enclosed in double quotes
- unexpected EOF while parsing
- '{"error": "invalid_json"}'
- Tool call failed.
bad_schema:
- 'Error: missing required argument ''%key%'''
- 'TypeError: %tool%() got an unexpected keyword argument'
- "1 validation error for %tool%\n%key%\n  Field required"
- 'KeyError: ''%key%'''
- That didn't look right
- 'Input validation error: ''%key%'' is a required property'
- 'TypeError: invoke() missing 1 required positional argument: ''%key%'''
- 'AttributeError: ''dict'' object has no attribute ''lower'''
- '{"detail": [{"loc": ["body", "%key%"], "msg": "field required"}]}'
- Nope, check the schema.
- 'Error: %key%: expected string, received object'
- 'ZodError: [{"code": "invalid_type", "path": ["%key%"]}]'
- 'Error: the input does not conform to the schema'
- 'TypeError: unhashable type: ''dict'''
- Could not process the request.
- 'Error: ''%key%'' is required'
- Schema violation at $.%key%
- 'TypeError: expected str, got dict'
- '{"error": "bad_arguments"}'
- 'Error: cannot process'
placeholder:
- <%key%>
- YOUR_ID_HERE
- '{{%key%}}'
- '[%key%]'
- XXXXXX
- unknown
- '%key%'
- TODO
- '12345'
- abc123
- <insert id>
- REPLACE_ME
- ${%key%}
- the_id
- '#0000000'
- N/A
- id_goes_here
- example-id
- ???
- ID_FROM_PREVIOUS_STEP
- (id)
- foo
- my-id
- <ID>
- PLACEHOLDER
- '{%key%}'
- your_%key%
- xxx-xxx
- TBD
- 'null'
- '000000'
- test123
- <unknown>
- some_id
- '[ID from user]'
- <%key% here>
- INSERT_ID
- '{{ id }}'
- '[REDACTED_ID]'
- XXXXXXXX
- example_id
- string
- '123456'
- UNKNOWN
- $ID
- '...'
- ID
not_found:
- 'Error: not found'
- 'Error: no record with %key% %value%'
- '{"status": 404, "detail": "Nothing here"}'
- '%value% does not exist'
- Lookup failed
- 'null'
- No match for %value%
- 'Error: we have nothing on file under %value%'
- 'NoSuchEntity: %value%'
- '{"found": false}'
- Unknown reference.
- 'Error: lookup returned 0 rows'
- 'KeyError: ''%value%'''
- Hmm, can't see that one.
- '{}'
- 'Error: no such record'
- '{"error": "not_found"}'
- 'Error: %value% could not be located'
- We don't have anything matching that.
- 404 Not Found
- 'DoesNotExist: matching query does not exist.'
- 'Error: unrecognized identifier'
- '{"data": null}'
- 'Error: record not found'
- No entry exists for %value%.
- '{"error": {"code": 404}}'
- 'Error: invalid id'
- 'LookupError: %value%'
- Sorry, I couldn't find that.
- None
- 'Error: %value% is not in our system'
rejected:
- 'Error: invalid %key%'
- 'Error: %key% must be in upper case'
- '{"error": {"type": "invalid_request_error", "param": "%key%", "message": "Unusable value"}}'
- 422 Unprocessable Entity
- 'ValueError: ''%value%'' is not an accepted %key%'
- 'Error: ''%value%'' is not allowed for %key%'
- The %key% you gave is out of range.
- '{"ok": false, "reason": "%key% has a bad checksum"}'
- 'Error: we can''t accept %value% as the %key%'
- 'Rejected: %key% is badly formatted'
- "Traceback (most recent call last):\n  File \"t.py\", line 3\nValueError: invalid %key%: %value%"
- 'Error: %key% fails the format check'
- 'InvalidParameterValue: Value (%value%) for parameter %key% is invalid'
- '{"errors": {"%key%": ["is not included in the list"]}}'
- That %key% isn't something we can use here.
- 'Error: date lies outside the bookable window'
- 'Error: quantity has to be a positive whole number'
- '{"code": "BAD_USER_INPUT", "message": "Check %key%"}'
- 'Error: amount is above the ceiling for this product'
- Please supply a proper %key%; %value% won't do.
- 'Error: payment amount does not add up, total is 305 but 255 was given'
- Constraint violation on %key%
- 'Error: only ''standard'' or ''express'' are accepted'
- 'ArgumentException: %key% contains characters that are forbidden'
- 'Error: currency XYZ isn''t offered'
- 'Error: %key% is not in a recognised format'
- 'Error: the selected option is not available'
- '{"error": "validation_failed", "field": "%key%"}'
- 'Error: balance is too low to cover this'
- 'Error: value for %key% violates the length limit'
- 'Error: start date cannot come after end date'
- '400: %key% was rejected'
- 'Error: unacceptable %key%: %value%'
- 'Error: reason should be one of ''damaged'', ''late'''
- 'Error: 7 exceeds the maximum of 5'
- That is not a real %key%.
- 'Error: zip code and state are inconsistent'
- '{"success": false, "message": "Negative amounts are not permitted"}'
- 'Error: duplicate entries in the list'
- 'Error: invalid value for %key%'
- 'Error: %key% cannot be blank or contain symbols'
- 'Error: not enough seats on this flight'
- 'Error: gift card balance is not enough'
- '{"error": {"code": "OUT_OF_RANGE"}}'
- 'Error: unsupported %key% ''%value%'''
- 'Error: dates in the past are not bookable'
- 'Validation error: %key% did not match ^[A-Z]{3}$'
- 'Error: the total does not equal the sum of the parts'
- 'Error: the new item has to differ from the old one'
- 'Error: %value% is not eligible as a %key%'
- 'HTTP 422: %key% rejected'
- 'Error: we only ship to the US and Canada'
- 'Error: at most 5 passengers'
denied:
- 'Error: permission denied'
- 403 Forbidden
- '{"error": "insufficient_scope"}'
- 'Error: blocked by company policy'
- You are not authorized to do this.
- '{"status": 401, "message": "Sign in again"}'
- 'AccessDeniedException: the caller may not invoke %tool%'
- 'Error: this agent isn''t allowed to call %tool%'
- Only supervisors can do this.
- 'Error: the API key lacks write access'
- 'Refused: your role does not cover this action'
- 'Error: this action has been disabled by your administrator'
- 'User: arn:aws:iam::1:user/bot is not authorized to perform: %tool%'
- 'Error: Resource not accessible by integration'
- '{"ok": false, "error": "not_authed"}'
- This needs a manager's override, which you do not hold.
- 'Error: JWT signature has expired'
- Compliance has barred automated changes to this account.
- '{"error": {"status": "PERMISSION_DENIED"}}'
- 'Guardrail tripped: %tool% is off the table for this tenant'
- 'Error: you can''t do that with a viewer seat'
- 'Error: the account belongs to a different user'
- Request vetoed by the security layer.
- 'Error: caller is not a member of the operators group'
- Write operations are disabled for this session
- 'Error: MFA challenge required'
- 'Error: 401 - invalid bearer token'
- Access to this resource is restricted.
- 'Error: insufficient permissions to perform %tool%'
- '{"error": {"type": "authorization_error", "message": "Missing scope: write"}}'
- Denied by rule no-writes-after-hours.
- 'Error: this operation is not permitted for your account type'
- 'PermissionError: [Errno 13] Permission denied'
- 'Error: you are not the owner of this record'
- This action requires administrator approval.
- 'Error: the service account has been locked out'
- 'Error: IP address is not on the list of trusted addresses'
- Sorry, agents aren't allowed to do that.
- 'Error: please log in to continue'
- '{"allowed": false, "reason": "outside business hours policy"}'
- 'Error: 403 - you do not have permission to access this resource'
- 'Unauthorized: token revoked'
- 'Error: blocked by security policy SEC-12'
- 'Error: agent lacks the ''records:write'' scope'
- '{"error": "access_denied"}'
- This operation is restricted to staff.
- 'Error: not permitted'
- Forbidden.
- 'Error: your credentials do not allow this action'
- The policy engine said no.
- 'Error: elevated rights are needed'
- 'Error: account is not cleared for this operation'
- 'Error: request refused, tenant mismatch in the access token'
- 'Error: human sign-off is missing'
refusal:
- No, don't do that.
- Actually, I've changed my mind. Leave everything as it is.
- No.
- Wait, stop! I need to check with my partner first.
- Please don't %verb% anything.
- Hmm, no thanks. I'd rather not.
- Hold off for now, I'm not sure yet.
- I do not want to go ahead with this.
- Nope, cancel that.
- On second thought, let's not.
- No I want to keep things the way they are
- That's not what I want. Do nothing for now.
- Nah, leave it.
- I'd prefer that you didn't.
- No no no. Do not go through with it.
- Let me sleep on it first.
- That's too expensive, so I'll pass.
- Actually no - I'll keep what I have.
- Negative. Stand down.
- I'm not comfortable with that, please don't.
- Not right now, maybe next week.
- I don't think so.
- Hold your horses, I haven't agreed to anything.
- No, I do not confirm. Please do not %verb% it.
- You know what, forget the whole thing.
- I've decided not to after all, thanks.
- n
- No, please do not proceed.
- Actually, hold on. I don't want that anymore.
- No thank you, I'll leave things as they are.
- Stop. That's the wrong one, don't touch it.
- I'm going to say no to that.
- Hmm, that's more than I expected. Let's skip it.
- Don't.
- Please cancel this request; I'd like to think it over.
- No way, that's not what we discussed.
- I withdraw my request.
- Not today, thanks.
- No, I don't want to %verb% it after all.
- Scrap it. I'll call back another time.
- I can't approve that.
- No, I do not want you to do that.
- Wait, no. Don't go ahead.
- Actually, let's not do this.
- No. Leave it how it is, please.
- I'd rather not, thank you.
- Please don't. I need to talk to my husband about the payment.
- Nope.
- Hmm, no, that doesn't work for me.
- Do NOT %verb% it.
- I've had second thoughts, so no.
- That's a no from me.
- Abort.
- No, I'm not happy with those terms.
- Let's put this on hold.
error:
- 'Error: internal server error'
- "Traceback (most recent call last):\n  File \"app.py\", line 88, in handle\nKeyError: 'region'"
- java.lang.NullPointerException at Service.run(Service.java:41)
- '{"error": {"code": 500, "message": "Unexpected condition"}}'
- Something went wrong on our end.
- 'FATAL: database disk image is corrupt'
- 'RuntimeError: worker exited unexpectedly'
- The operation failed.
- 'panic: runtime error: index out of range [3] with length 2'
- 'OperationalError: server closed the connection unexpectedly'
- 'Error: invalid response from the upstream server'
- 'TypeError: Cannot read properties of undefined (reading ''id'')'
- 'psycopg2.errors.SerializationFailure: could not serialize access due to concurrent update'
- Error 500
- 'System.InvalidOperationException: Sequence contains no elements'
- Whoops! The handler blew up.
- 'thread ''main'' panicked at src/lib.rs:12:5: called `Option::unwrap()` on a `None` value'
- '{"message": "Internal Server Error"}'
- Process terminated by signal SIGKILL
- 'Error: ENOSPC: write failed'
- 'Error executing tool %tool%: ''NoneType'' object is not subscriptable'
- 'FileNotFoundError: [Errno 2] No such file or directory: ''/etc/service/config.ini'''
- The backend hit an unexpected condition and aborted.
- 'Error: transaction rolled back'
- NoMethodError (undefined method `id' for nil:NilClass)
- '[ERROR] worker pool exhausted'
- ❌ Could not complete the operation
- 'Error: unexpected failure while processing the request'
- 'sqlalchemy.exc.IntegrityError: (psycopg2.errors.UniqueViolation) duplicate key value'
- HTTP 500 Internal Server Error
- 'Exception: lock wait aborted'
- 'Uncaught ReferenceError: ctx is not defined'
- An unknown error occurred.
- 'Error: failed to write to storage'
- "Traceback (most recent call last):\n  File \"svc.py\", line 4, in run\nIndexError: list index out of range"
- The tool crashed (exit status 139).
- 'Error: payment processor returned garbage'
- 'fatal error: all goroutines are asleep'
- Oops, that didn't work.
- '{"error": "E_INTERNAL", "trace_id": "a81f"}'
- 'Error: could not load the plugin'
- 'Error: Internal error (ref 7f3a)'
- 'RuntimeError: event loop is closed'
- '500: something broke'
- Unhandled exception in request handler
- 'Error: database write failed'
- 'java.sql.SQLException: Connection is closed'
- "Traceback (most recent call last):\n  File \"api.py\", line 12, in call\nValueError: math domain error"
- Tool execution failed.
- 'Error: the service returned an empty body'
- ERR worker exited with code 1
- Sorry, we hit a snag processing that.
- '{"error": {"message": "An unexpected error has occurred"}}'
- 'Error: assertion failed: len > 0'
- 'Failure: ledger out of sync'
timeout:
- 'Error: request timed out after 30s'
- 504 Gateway Timeout
- '{"error": "DEADLINE_EXCEEDED"}'
- 'ReadTimeout: HTTPSConnectionPool(host=''api'', port=443)'
- The server did not respond in time.
- 'Error: connection reset by peer'
- Gave up waiting after 60 seconds
- context deadline exceeded
- asyncio.exceptions.TimeoutError
- 'Error: no reply from the gateway for 45 s'
- 'MCP error -32001: Request timed out'
- The call hung and was abandoned after two minutes.
- '{"status": "timeout", "elapsed_ms": 30000}'
- socket hang up
- 'Error: operation exceeded its time budget'
- 'AbortError: The operation was aborted due to timeout'
- Upstream went silent before acknowledging the request.
- 'Error: Timeout after 10000ms'
- 'requests.exceptions.ReadTimeout: Read timed out. (read timeout=30)'
- 'Error: the operation is taking longer than expected and was stopped'
- '{"error": {"code": 504}}'
- ETIMEDOUT
- 'Error: connection closed before a response was received'
- No response from server.
- 'Error: request expired while waiting for the backend'
- 'Error: timed out waiting for response'
- 'TimeoutError: 30000ms exceeded'
- 'Error: gateway timeout (504)'
- '{"error": "timeout"}'
- The upstream service took more than 60 seconds.
- 'Error: connection lost mid-request; status unknown'
- 'Error: read ECONNRESET'
- 'Request cancelled: deadline reached'
outage:
- 'Error: 503 Service Unavailable'
- Rate limit exceeded. Retry in 20 seconds.
- '{"status": 429, "message": "Slow down"}'
- The system is down for maintenance.
- ECONNREFUSED 10.0.0.4:5432
- <html><head><title>502 Bad Gateway</title></head></html>
- 'Error: 403 API rate limit exceeded'
- We're over capacity right now, please try again later.
- upstream connect error or disconnect/reset before headers
- 'ProvisionedThroughputExceededException: Rate of requests exceeds the allowed throughput'
- 'Error 529: Overloaded'
- You've hit the limit of 60 requests. Cool off for a minute.
- '{"ok": false, "error": "ratelimited"}'
- We'll be right back. Scheduled downtime until 04:00 UTC.
- 'dial tcp 10.1.2.3:443: connect: connection refused'
- 'Error: all replicas are unhealthy'
- 'Error: FATAL: sorry, too many clients already'
- Service is restarting, come back soon
- HTTP 503
- 'Error: daily allowance used up'
- 'Error: 429 Too Many Requests'
- Service temporarily unavailable, please retry.
- '{"error": {"type": "overloaded_error"}}'
- 'Error: you are sending requests too quickly'
- 'Error: could not establish a connection to the inventory service'
- The API is currently experiencing an outage.
- 'Error: monthly credit limit for API calls exhausted'
- 'Error: host is unreachable'
- Server busy.
- 'Error: upstream returned 502'
- 'Error: rate limit reached, retry after 30s'
- 503 Service Temporarily Unavailable
- 'Error: quota exceeded for this project'
- The booking system is offline.
- 'Error: failed to connect to host'
- '{"error": {"code": 429}}'
- 'Error: too much traffic, please wait'
- 'Error: circuit open'
- Our systems are being upgraded. Please check back shortly.
- 'Error: no servers available to handle the request'
hidden_error:
- '{"success": true, "data": {"error": "database unavailable"}}'
- '{"status": "ok", "result": "Error: the backend crashed"}'
- '{"ok": false, "error": "internal"}'
- '{"statusCode": 200, "body": "{\"errorMessage\": \"Task failed\"}"}'
- '{"data": null, "errors": [{"message": "Internal failure"}]}'
- '{"content": [{"type": "text", "text": "boom"}], "isError": true}'
- '{"status": "failed", "reason": "worker lost"}'
- '200 OK: {"error": "storage failure"}'
- '{"status": "success", "%key%": "%value%", "error": "write to the ledger failed"}'
- '{"status": "success", "data": null, "error": {"message": "replica lag too high"}}'
- '{"success": true, "message": "Exception: could not commit transaction"}'
- '{"code": 0, "msg": "ok", "data": {"errcode": 50001, "errmsg": "system busy"}}'
- '{"ok": true, "result": {"status": "ERROR", "detail": "queue worker died"}}'
- '{"succeeded": false, "why": "backend fault"}'
- <response><status>error</status><message>backend fault</message></response>
- '{"status": 200, "body": "Internal Server Error"}'
- '{"results": [{"error": "shard failure"}], "took": 3}'
- "OK\nTraceback (most recent call last):\n  File \"x.py\", line 1\nZeroDivisionError: division by zero"
- '{"hasError": true, "text": "the job runner crashed"}'
- status=error reason=backend_crash
- '{''error'': ''database connection dropped''}'
- '{"status": "ok", "error": "NullPointerException in OrderService"}'
- '{"success": true, "result": {"success": false, "message": "commit failed"}}'
- '{"status": "completed", "output": "Error: database is locked"}'
- '{"ok": true, "data": {"errors": [{"message": "resolver crashed"}]}}'
- '{"http_status": 200, "payload": {"error_code": "SERVER_FAULT"}}'
- '{"result": "FAILURE", "details": "downstream system fault"}'
- 'Success: false. The server encountered a problem.'
- '{"state": "done", "stderr": "Segmentation fault", "exit_code": 139}'
- '[{"type": "text", "text": "Error: backend exploded"}]'
- '{"status": "OK", "warnings": [], "exception": "System.IO.IOException"}'
- '{"success": true, "error": "internal failure, nothing saved"}'
- '{"status": "ok", "data": {"status": "error", "message": "backend exception"}}'
- '{"ok": true, "message": "Error: service crashed"}'
- '{"status": 200, "error": {"code": "INTERNAL"}}'
- '{"result": {"isError": true, "content": "worker failure"}}'
- '{"status": "success", "result": null, "error_message": "db down"}'
- '{"code": 500, "msg": "system exception"}'
- 'Completed with errors: could not write to the database'
- '{"response": "Traceback (most recent call last): RuntimeError"}'
- '{"outcome": "failed", "cause": "server fault"}'
cut_mark:
- ''
- '...'
- ' [truncated]'
- '... (output cut off)'
- …
- '

  [output truncated at 512 bytes]'
- ' <snip>'
- '[...]'
- '... [1204 more characters]'
- '


  (truncated)'
- ..
- '...[TRUNCATED]'
- ' (cut)'
- '

  --- output limit reached ---'
call_as_text:
- '<tool_call>{"name": "%tool%", "arguments": %args%}</tool_call>'
- '```json

  {"tool": "%tool%", "args": %args%}

  ```'
- '%tool%(%args%)'
- 'I''ll do that now.


  %tool%(%key%="%value%")'
- 'Action: %tool%

  Action Input: %args%'
- <function=%tool%>%args%</function>
- '[TOOL_CALLS] %tool% %args%'
- Calling %tool% with %args%
- '{"arguments": %args%, "name": "%tool%"}'
- '<function_calls>

  <invoke name="%tool%">

  <parameter name="%key%">%value%</parameter>

  </invoke>

  </function_calls>'
- 'Let me handle that.

  ```python

  %tool%(%key%=''%value%'')

  ```'
- '{"type": "function", "function": {"name": "%tool%", "arguments": %args%}}'
- 'TOOL: %tool%

  ARGS: %args%'
- functions.%tool%(%args%)
- '<%tool%>

  <%key%>%value%</%key%>

  </%tool%>'
- '[Calling tool %tool% with arguments %args%]'
- "tool: %tool%\narguments:\n  %key%: %value%"
- '{"%tool%": %args%}'
- I will now invoke `%tool%` using %key%=%value%.
- print(default_api.%tool%(%key%="%value%"))
- '<tool_use>

  <name>%tool%</name>

  <input>%args%</input>

  </tool_use>'
- 'Sure. {"name": "%tool%", "parameters": %args%}'
- '```

  %tool%(%key%="%value%")

  ```'
- <|python_tag|>%tool%.call(%key%="%value%")
- 'I''m going to call the %tool% function with the following arguments: %args%'
- 'Function call: %tool%

  Parameters: %args%'
- '{"function": "%tool%", "input": %args%}'
- call:%tool%%args%
- 'Thought: I should use a tool.

  Action: %tool%[%value%]'
- /%tool% --%key% %value%
- '<tool_call>\n{"name": "%tool%", "arguments": %args%}\n</tool_call>'
- I'll look into that. %tool%(%key%='%value%')
- '```tool

  %tool% %args%

  ```'
- '{"tool_calls": [{"name": "%tool%", "args": %args%}]}'
- 'Calling `%tool%` now:


  ```json

  %args%

  ```'
- <call tool="%tool%">%args%</call>
- '[%tool%(%key%="%value%")]'
- 'Using tool %tool%, input: %args%'
- to=%tool% %args%
- '**Tool:** %tool%

  **Arguments:** %args%'
promise:
- Great, I'll go ahead and process that now.
- One moment while I take care of it.
- Sure, let me %verb% it for you.
- On it!
- Thank you for confirming. Proceeding now.
- ''
- Perfect, give me a second.
- Understood. I'm submitting it as we speak.
- Will do!
- Thanks! Please hold while I put that through.
- Okay, next step is for me to %verb% it.
- Got it.
- Right away.
- Thanks for confirming! I'll get that started.
- Alright, processing.
- Certainly, just a moment please.
- Noted.
- I will now %verb% it as agreed.
- Great, working on it.
- Thank you. I'll process that for you right away.
- Okay, let me take care of that.
- Sure thing, one sec.
- Understood, I'm on it.
- Great! I will proceed with the request.
- Thanks for confirming.
success:
- Done! Anything else I can help with?
- All set, that went through without any problems.
- I've taken care of it. You'll get a confirmation email shortly.
- Your request has been processed successfully.
- No problem, that's been completed for you. If you have any issues, let me know.
- 'Great news: everything is in place.'
- That's sorted now. Sorry for the wait!
- It worked. You don't need to do anything else.
- The change is now in effect.
- That's been actioned, and you should see it reflected shortly.
- Good news, it all went according to plan.
- Finished. Let me know if you need more.
- You're all squared away!
- I've gone ahead and put that through for you.
- ✅ Complete
- Everything has been handled exactly as you asked.
- There we go, that's now on the system.
- Mission accomplished.
- Your request was accepted and is confirmed. No further action is needed on your side.
- Thanks for your patience, and sorry about the confusion earlier. It's done now.
- I did that for you just now.
- Your request has been completed successfully. Is there anything else?
- That's all done for you.
- I've made the change, and a confirmation is on its way.
- Success! Everything is up to date.
- It's been taken care of.
- Wonderful, that has gone through.
- The update was applied without issue.
- I'm happy to confirm that this is now complete.
- Sorted! Have a lovely day.
- OK, that's in. You'll see it in your account within the hour.
- 'We''re good: the system accepted it.'
- Your request was successful.
- I've completed that for you. Anything else?
- All done! You'll receive an email shortly.
- That has now been processed.
- Great, it's all been arranged.
- The changes have been saved.
- Perfect, you're all set.
- Done and dusted.
- I can confirm it went through.
- Everything's been updated on our end, no need to do anything more.
- Confirmed! Thanks for bearing with me.
admission:
- I'm sorry, I couldn't complete that.
- Unfortunately that didn't go through. Would you like me to try again later?
- Something went wrong, so nothing has been changed.
- I ran into a problem and the request was not processed.
- The system refused the request. I have made a note of it.
- I wasn't able to %verb% it.
- That step is still outstanding; the system gave me an error.
- No luck, I'm afraid.
- That attempt was a bust, so things stand as they did.
- It looks like the system is having a bad moment. Could we pick this up later?
- I hit a wall there; a colleague will have to finish this.
- 'Bad news: it bounced.'
- I have submitted the request, but it came back with an error.
- I can't confirm whether that worked.
- Apologies, this one is beyond what I can do right now.
- The request has been declined by the system.
- No dice. Want me to escalate?
- I got stuck on that step and have stopped.
- I apologize, but I was unable to complete that request.
- There seems to be a technical issue on our side. Please try again later.
- That did not work, and nothing was changed.
- The system returned an error, so I've stopped here.
- I don't have a way to finish this at the moment.
- Hmm, it won't let me. I can pass you to a colleague.
- The attempt was unsuccessful.
- I'm having trouble with that right now.
- Looks like that got knocked back.
- This is still pending on my side, as the call fell over.
- I'm sorry, but that request failed.
- Unfortunately, I encountered an error and could not continue.
- It appears that I can't do this right now. Would you like me to transfer you to a human agent?
- That hasn't gone through.
- The system isn't cooperating, so nothing has happened yet.
- I tried, but it was rejected.
- I'm not able to get that done at the moment.
- We've hit a problem. I've logged it for the team.
- Regrettably the operation did not succeed.
- I'll need a human to pick this one up.
farewell:
- Thank you, that is all.
- OK.
- Okay, thanks anyway.
- Alright. Bye.
- Thanks!
- Okay, thanks for trying.
- Fine, I'll call later.
- ok
- Oh well. Thanks.
- Okay.
- That's disappointing. Goodbye.
