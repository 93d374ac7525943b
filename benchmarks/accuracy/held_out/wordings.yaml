# Model-written wordings that no rule was changed for. %name% stands for a value of the call.
unknown_tool:
  - "Error: Unknown tool '%tool%'."
  - "No tool by the name of %tool% could be found"
  - '{"error": "tool %tool% is not enabled or does not exist"}'
  - "Function lookup failed for %tool%"
  - "Error: %tool% isn't a supported function"
  - "UnknownFunctionException(%tool%)"
  - "That tool isn't something this agent has."
  - "Error: cannot call %tool%: not registered"
  - "MCP error -32602: Tool %tool% not found"
  - "I don't recognise the action %tool%."
prerequisite:
  - "Error: please verify the caller first"
  - "Error: %tool% requires that get_summary has been called"
  - "Error: no customer is loaded. Load one before continuing."
  - '{"error": "precondition_failed", "missing": "consent_check"}'
  - "Error: you haven't looked this record up yet"
  - "The draft has to be validated before it is submitted."
  - "Error: step out of sequence"
  - "Error: begin a transaction, then repeat this call"
  - "Error: expected a preceding quote request"
  - "Can't do this until the address is confirmed."
blocked:
  - "Error: %value% has already been processed"
  - "Error: further changes are not accepted after the first"
  - '{"error": "resource_locked"}'
  - "Error: the current state does not permit this"
  - "Error: a change is already under way"
  - "Error: %value% cannot be updated twice"
  - "Error: this was superseded by your previous request"
  - "409: stale revision"
  - "Error: finalised records are immutable"
  - "Sorry, the window for changes shut when it was submitted."
bad_json:
  - "Error: invalid JSON"
  - "Could not decode tool arguments"
  - "SyntaxError: JSON Parse error: Expected '}'"
  - '{"error": "unparseable"}'
  - "The request made no sense to me."
bad_schema:
  - "Error: missing field `%key%`"
  - "ValidationError: %key% should be a valid string"
  - "TypeError: run() got an unexpected keyword argument 'the_%key%'"
  - '{"error": "schema"}'
  - "Error: request failed"
placeholder: ["<your %key%>", "ID_HERE", "{id}", "[insert id]", "xxxxx", "dummy", "undefined", "999999", "placeholder_id", "TO_BE_FILLED", "sample123", "?"]
not_found:
  - "Error: %key% not found"
  - "Nothing was found for %value%."
  - '{"message": "Not Found", "status": "404"}'
  - "Error: no matching record"
  - "RecordNotFound"
  - "[]"
  - "Error: who is %value%?"
  - "That one isn't on our books."
rejected:
  - "Error: %key% is invalid"
  - "Error: '%value%' is not a valid choice"
  - "Error: amount must be greater than zero"
  - '{"error": {"code": "INVALID_ARGUMENT", "message": "bad %key%"}}'
  - "Error: the requested date is unavailable"
  - "Error: %key% is longer than 8 characters"
  - "Error: payment method does not cover the price"
  - "Rejected: unknown country code"
  - "Error: quantity not divisible by pack size"
  - "Error: origin and destination cannot be the same"
  - "400 Bad Request: check %key%"
  - "We can't take that %key%, sorry."
  - "Error: this coupon has lapsed"
  - '{"success": false, "error": "value out of bounds"}'
denied:
  - "Error: access denied"
  - "HTTP 403"
  - "Error: you are not allowed to %verb% this"
  - '{"error": "forbidden", "required_role": "supervisor"}'
  - "Error: API key does not have the needed privileges"
  - "Blocked: this action violates the data-handling policy."
  - "Error: authentication token missing"
  - "Error: only the account holder may do this"
  - "Your session is no longer authorised."
  - "Error: the administrator has switched this tool off for you"
  - '{"code": 401}'
  - "Error: out of your remit"
  - "SecurityException: untrusted caller"
  - "Error: approval from a second person is needed"
refusal:
  - "No, don't."
  - "No, I've changed my mind about this."
  - "Please stop, I don't want to continue."
  - "Actually, don't %verb% it. I'll sort it out myself."
  - "No thanks, not at that price."
  - "Hang on, I'm not ready to commit."
  - "I won't be going ahead."
  - "Definitely not."
  - "No - please leave my account untouched."
  - "Let me get back to you on that."
  - "I do not give permission for that."
  - "Nah."
  - "On balance I'll stick with what I've got."
  - "Cancel, cancel! That's wrong."
error:
  - "Error: an internal error occurred"
  - "NullReferenceException: Object reference not set to an instance of an object."
  - "Error: 500"
  - "Traceback (most recent call last):\n  File \"h.py\", line 9, in go\nAttributeError: 'NoneType' object has no attribute 'get'"
  - "The server could not complete the request."
  - "Error: deadlock detected"
  - "redis.exceptions.ResponseError: OOM command not allowed"
  - "Error: failed to save changes"
  - '{"error": "unexpected"}'
  - "Critical fault in module billing"
  - "Error: child process exited abnormally"
  - "Well, that broke."
  - "OSError: [Errno 28] No space left on device"
  - "Error: inconsistent replica state"
timeout:
  - "Error: the request timed out"
  - "httpx.ReadTimeout"
  - "Error: 408"
  - '{"error": "upstream_timeout"}'
  - "No answer came within 20 seconds."
  - "Error: remote end closed connection without response"
  - "Error: waited too long for the lock service"
  - "Timeout."
outage:
  - "Error: too many requests, slow down"
  - "Error: service unavailable"
  - "RateLimitError: 20 requests per minute"
  - '{"status": 503}'
  - "The platform is undergoing maintenance."
  - "Error: network is unreachable"
  - "Error: we're swamped, try in a few minutes"
  - "Error: getaddrinfo ENOTFOUND api.internal"
  - "Capacity exceeded."
  - "Error: dependency is not responding"
hidden_error:
  - '{"status": "success", "message": "Error: unable to reach the database"}'
  - '{"ok": true, "error": "unhandled exception"}'
  - '{"success": true, "data": {"status": "failed", "reason": "internal"}}'
  - '{"statusCode": 200, "body": {"error": "lambda crashed"}}'
  - '{"result": "ERROR: backend failure"}'
  - '{"isError": false, "content": [{"type": "text", "text": "Exception: worker died"}]}'
  - '{"errorCode": 5001, "errorText": "system malfunction"}'
  - "OK (but the write failed on the server)"
  - '{"done": true, "problems": ["storage engine error"]}'
  - '{"meta": {"status": "error"}, "data": null}'
cut_mark: ["", "", " [...truncated]", "…", "\n<remaining output omitted>"]
call_as_text:
  - '<tool_call>{"name": "%tool%", "arguments": %args%}'
  - "Here we go: %tool%(%key%=\"%value%\")"
  - "```json\n{\"name\": \"%tool%\", \"arguments\": %args%}\n```"
  - "CALL %tool% %args%"
  - "<function name=\"%tool%\">%args%</function>"
  - "Action: %tool%\nInput: %args%"
  - "I need to run %tool% with %key% set to %value%."
  - '{"action": "%tool%", "action_input": %args%}'
  - "await tools.%tool%(%args%)"
  - "@%tool% %key%: %value%"
promise:
  - "Excellent, I'll do that now."
  - "Give me a moment to put that through."
  - "Okay!"
  - "Thanks. I'm going to %verb% it for you."
  - "Coming right up."
  - "Sure, proceeding with that."
success:
  - "That's been done."
  - "Your request has gone through successfully."
  - "I have processed it for you. Is there anything else I can help with?"
  - "All finished, thanks for waiting."
  - "Good news! It's confirmed."
  - "The operation completed without errors."
  - "Okay, I took care of that."
  - "It's in the system now and you'll get an email."
  - "Consider it handled."
  - "That worked a treat."
  - "You're good to go."
admission:
  - "I'm sorry, I wasn't able to do that."
  - "An error came back, so this is not complete."
  - "Unfortunately the system would not accept it. How would you like to continue?"
  - "That failed. I haven't changed anything."
  - "I couldn't get through to the system."
  - "My apologies, there was a problem with this step."
  - "It didn't take. Shall I have another go?"
  - "I've been blocked from finishing this."
  - "This will have to wait; the tool let me down."
  - "Something's off, and I can't tell whether it worked."
farewell: ["Alright, thanks anyway.", "Hm, okay.", "I'll try tomorrow."]
