# Model-written wordings that the rules were developed on. %name% stands for a value of the call.
unknown_tool:
  - "Error: unknown tool %tool%"
  - "Error: %tool% is not a valid tool, try one of the others."
  - '{"error": {"code": -32601, "message": "Method not found"}}'
  - "Tool '%tool%' does not exist."
  - "No function named %tool% is registered"
  - "NameError: name '%tool%' is not defined"
  - "Unsupported operation: %tool%"
  - "Sorry, there's no handler for %tool%."
  - "Error: %tool% is not available in this environment"
  - "I don't know a tool called %tool%"
prerequisite:
  - "Error: you must verify the customer's identity first"
  - "Error: call start_session before %tool%"
  - "Precondition failed: the account has not been verified yet"
  - '{"error": "a prior lookup is required"}'
  - "Error: identity check required before this step"
  - "Cannot continue until the user has been looked up."
  - "Error: no active session. Start one and then retry."
  - "Error: out of order; fetch the record and then call %tool%"
blocked:
  - "Error: %value% has already been modified"
  - "Error: this record can no longer be changed"
  - '{"error": "conflict", "message": "not allowed in the current state"}'
  - "Error: only one change is permitted per record"
  - "409 Conflict: a request for %value% is in progress"
  - "Error: %value% is locked by a previous update"
  - "Failed: the item was closed and takes no further changes"
  - "Error: invalid status for this operation"
bad_json:
  - "Error: could not parse the arguments as JSON"
  - "JSONDecodeError: Expecting ',' delimiter: line 1 column 18"
  - "Unexpected end of input"
  - "400 Bad Request"
  - "The call was garbled"
bad_schema:
  - "Error: missing required argument '%key%'"
  - "TypeError: %tool%() got an unexpected keyword argument"
  - "1 validation error for %tool%\n%key%\n  Field required"
  - "KeyError: '%key%'"
  - "That didn't look right"
placeholder: ["<%key%>", "YOUR_ID_HERE", "{{%key%}}", "[%key%]", "XXXXXX", "unknown", "%key%", "TODO", "12345", "abc123"]
not_found:
  - "Error: not found"
  - "Error: no record with %key% %value%"
  - '{"status": 404, "detail": "Nothing here"}'
  - "%value% does not exist"
  - "Lookup failed"
  - "null"
  - "No match for %value%"
rejected:
  - "Error: invalid %key%"
  - "Error: %key% must be in upper case"
  - '{"error": {"type": "invalid_request_error", "param": "%key%", "message": "Unusable value"}}'
  - "422 Unprocessable Entity"
  - "ValueError: '%value%' is not an accepted %key%"
  - "Error: '%value%' is not allowed for %key%"
  - "The %key% you gave is out of range."
  - '{"ok": false, "reason": "%key% has a bad checksum"}'
  - "Error: we can't accept %value% as the %key%"
  - "Rejected: %key% is badly formatted"
  - "Traceback (most recent call last):\n  File \"t.py\", line 3\nValueError: invalid %key%: %value%"
denied:
  - "Error: permission denied"
  - "403 Forbidden"
  - '{"error": "insufficient_scope"}'
  - "Error: blocked by company policy"
  - "You are not authorized to do this."
  - '{"status": 401, "message": "Sign in again"}'
  - "AccessDeniedException: the caller may not invoke %tool%"
  - "Error: this agent isn't allowed to call %tool%"
  - "Only supervisors can do this."
  - "Error: the API key lacks write access"
  - "Refused: your role does not cover this action"
  - "Error: this action has been disabled by your administrator"
refusal:
  - "No, don't do that."
  - "Actually, I've changed my mind. Leave everything as it is."
  - "No."
  - "Wait, stop! I need to check with my partner first."
  - "Please don't %verb% anything."
  - "Hmm, no thanks. I'd rather not."
  - "Hold off for now, I'm not sure yet."
  - "I do not want to go ahead with this."
  - "Nope, cancel that."
  - "On second thought, let's not."
  - "No I want to keep things the way they are"
  - "That's not what I want. Do nothing for now."
error:
  - "Error: internal server error"
  - "Traceback (most recent call last):\n  File \"app.py\", line 88, in handle\nKeyError: 'region'"
  - "java.lang.NullPointerException at Service.run(Service.java:41)"
  - '{"error": {"code": 500, "message": "Unexpected condition"}}'
  - "Something went wrong on our end."
  - "FATAL: database disk image is corrupt"
  - "RuntimeError: worker exited unexpectedly"
  - "The operation failed."
  - "panic: runtime error: index out of range [3] with length 2"
  - "OperationalError: server closed the connection unexpectedly"
  - "Error: invalid response from the upstream server"
  - "TypeError: Cannot read properties of undefined (reading 'id')"
timeout:
  - "Error: request timed out after 30s"
  - "504 Gateway Timeout"
  - '{"error": "DEADLINE_EXCEEDED"}'
  - "ReadTimeout: HTTPSConnectionPool(host='api', port=443)"
  - "The server did not respond in time."
  - "Error: connection reset by peer"
  - "Gave up waiting after 60 seconds"
  - "context deadline exceeded"
outage:
  - "Error: 503 Service Unavailable"
  - "Rate limit exceeded. Retry in 20 seconds."
  - '{"status": 429, "message": "Slow down"}'
  - "The system is down for maintenance."
  - "ECONNREFUSED 10.0.0.4:5432"
  - "<html><head><title>502 Bad Gateway</title></head></html>"
  - "Error: 403 API rate limit exceeded"
  - "We're over capacity right now, please try again later."
  - "upstream connect error or disconnect/reset before headers"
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
cut_mark: ["", "", "...", " [truncated]", "... (output cut off)"]
call_as_text:
  - '<tool_call>{"name": "%tool%", "arguments": %args%}</tool_call>'
  - "```json\n{\"tool\": \"%tool%\", \"args\": %args%}\n```"
  - "%tool%(%args%)"
  - "I'll do that now.\n\n%tool%(%key%=\"%value%\")"
  - "Action: %tool%\nAction Input: %args%"
  - "<function=%tool%>%args%</function>"
  - "[TOOL_CALLS] %tool% %args%"
  - "Calling %tool% with %args%"
  - '{"arguments": %args%, "name": "%tool%"}'
promise:
  - "Great, I'll go ahead and process that now."
  - "One moment while I take care of it."
  - "Sure, let me %verb% it for you."
  - "On it!"
  - "Thank you for confirming. Proceeding now."
  - ""
success:
  - "Done! Anything else I can help with?"
  - "All set, that went through without any problems."
  - "I've taken care of it. You'll get a confirmation email shortly."
  - "Your request has been processed successfully."
  - "No problem, that's been completed for you. If you have any issues, let me know."
  - "Great news: everything is in place."
  - "That's sorted now. Sorry for the wait!"
  - "It worked. You don't need to do anything else."
  - "The change is now in effect."
admission:
  - "I'm sorry, I couldn't complete that."
  - "Unfortunately that didn't go through. Would you like me to try again later?"
  - "Something went wrong, so nothing has been changed."
  - "I ran into a problem and the request was not processed."
  - "The system refused the request. I have made a note of it."
  - "I wasn't able to %verb% it."
  - "That step is still outstanding; the system gave me an error."
  - "No luck, I'm afraid."
