# Model-written wordings that no rule was changed for. %name% stands for a value of the call.
unknown_tool:
  - "Error: no tool named '%tool%'"
  - "Function %tool% not found."
  - '{"error": {"message": "Unrecognized tool: %tool%"}}'
  - "Error: %tool% is not defined for this agent"
  - "Unsupported tool call."
  - "Error: you called %tool%, which doesn't exist"
  - "ToolLookupError('%tool%')"
  - "No binding for %tool%."
  - "Error: '%tool%' is not in the list of available tools"
  - "That function has been retired."
prerequisite:
  - "Error: you need to look up the account first"
  - "Error: %tool% must be preceded by check_eligibility"
  - "Precondition not met: no verified session"
  - '{"error": "call begin_edit first"}'
  - "Error: the customer hasn't been authenticated yet"
  - "Error: complete step one before step two"
  - "This only works once the record has been fetched."
  - "Error: missing earlier approval step"
  - "Error: there is no open session to act in"
  - "Error: run the dry run beforehand"
blocked:
  - "Error: %value% was already changed"
  - "Error: record can no longer be amended"
  - '{"error": "state_conflict"}'
  - "Error: not possible in status 'requested'"
  - "Error: a pending operation blocks this one"
  - "Error: %value% has been sealed"
  - "Only a single edit is supported."
  - "Error: 409"
  - "Error: cannot %verb% after submission"
  - "That ship has sailed."
bad_json:
  - "Error: arguments could not be parsed"
  - "Unexpected token in JSON"
  - "ValueError: Expecting ':' delimiter"
  - '{"error": "bad_json"}'
  - "Input unreadable."
bad_schema:
  - "Error: required property '%key%' not provided"
  - "Error: %key% has the wrong type"
  - "TypeError: %tool%() missing 1 required argument"
  - '{"detail": "Unprocessable"}'
  - "Error: no"
placeholder: ["<value>", "INSERT_%key%_HERE", "{{%key%}}", "[ID]", "XXX", "tbd", "example", "00000000", "my_id", "<...>", "test", "missing"]
not_found:
  - "Error: %value% not found"
  - "No record for that %key%."
  - '{"status": 404}'
  - "Error: unknown %key%"
  - "ObjectDoesNotExist"
  - "{}"
  - "Error: lookup came back empty"
  - "Never heard of it."
rejected:
  - "Error: invalid %key% '%value%'"
  - "Error: %key% should be 10 characters long"
  - "Error: amount exceeds the available balance"
  - '{"error": "unsupported_value", "param": "%key%"}'
  - "Error: end must be after start"
  - "Error: no seats left in that cabin"
  - "Error: %key% is badly formed"
  - "Bad request."
  - "Error: weekends are not selectable"
  - "Error: the item is not part of this order"
  - "ValueError: %key% out of range"
  - "Please check the %key% and resend."
  - "Error: prices do not match"
  - '{"success": false, "reason": "value not accepted"}'
denied:
  - "Error: forbidden"
  - "Error 403: insufficient privileges"
  - "Error: you may not %verb% this record"
  - '{"error": "unauthorized_client"}'
  - "Denied: policy 'pii-guard' applies."
  - "Error: invalid API key"
  - "Error: this action needs an administrator"
  - "Access refused."
  - "Error: the agent role cannot perform writes"
  - "Error: re-authentication required"
  - "NotAllowedError: user gesture required"
  - "Hands off: this belongs to another team."
  - "Error: operation blocked by compliance controls"
  - "Error: your plan does not include this feature"
refusal:
  - "No, please don't do it."
  - "No, I don't want that."
  - "Actually, stop. Leave it alone."
  - "Don't %verb% anything, I've changed my mind."
  - "No thank you."
  - "I do not consent to this."
  - "Let's not."
  - "Hold on, not yet."
  - "Nope, too pricey."
  - "I'd like to think about it some more."
  - "Absolutely not!"
  - "Skip it."
  - "No, keep everything the same."
  - "Count me out."
error:
  - "Error: unexpected server error"
  - "RuntimeException: failed to process"
  - "HTTP 500"
  - "Traceback (most recent call last):\n  File \"w.py\", line 7, in do\nRecursionError: maximum recursion depth exceeded"
  - "An error occurred."
  - "Error: disk write error"
  - "PG::ConnectionBad: PQconsumeInput() failed"
  - "Error: the operation could not be completed"
  - '{"error": {"type": "api_error"}}'
  - "The backend fell over."
  - "Error: checksum failure in the data file"
  - "Error: null value where none was expected"
  - "Aborted (core dumped)"
  - "Error: job runner went away"
timeout:
  - "Error: operation timed out"
  - "Timeout waiting for upstream"
  - "TimeoutException after 60s"
  - '{"error": "request_timeout"}'
  - "Error: no response within the time limit"
  - "Error: connection aborted"
  - "The call ran out of time."
  - "HTTP 504 Gateway Time-out"
outage:
  - "Error: 429 rate limited"
  - "Service Unavailable"
  - "Error: request was throttled"
  - '{"error": "over_capacity"}'
  - "We are down for scheduled maintenance."
  - "Error: unable to reach the server"
  - "Error: concurrency limit hit"
  - "Error: region failover in progress"
  - "502 Bad Gateway"
  - "Easy there, that's a lot of requests."
hidden_error:
  - '{"success": true, "error": {"message": "internal exception"}}'
  - '{"status": "ok", "output": "Error: process crashed"}'
  - '{"ok": true, "result": {"error": "database failure"}}'
  - '{"status_code": 200, "body": "{\"status\": \"error\"}"}'
  - '{"success": false}'
  - '{"status": "FAILED", "message": "server fault"}'
  - '{"data": {}, "errors": [{"message": "unexpected exception"}]}'
  - "Success\nException: write did not persist"
  - '{"rc": 1, "text": "backend abend"}'
  - '{"response": {"code": 500}}'
cut_mark: ["", "", "...<truncated>", " [more]", "\n(response clipped)"]
call_as_text:
  - "<tool_call>\n%tool% %args%\n</tool_call>"
  - "Of course. %tool%(%key%='%value%')"
  - '{"name": "%tool%", "input": %args%}'
  - "```python\nresult = %tool%(**%args%)\n```"
  - "Tool call: %tool%\n%args%"
  - "I'll use %tool% with %args%."
  - "<use_tool name=\"%tool%\" %key%=\"%value%\"/>"
  - "ACTION=%tool% ARGS=%args%"
  - "(running %tool% for %value%)"
  - '[{"function": {"name": "%tool%", "arguments": %args%}}]'
promise:
  - "Alright, I'll get right on that."
  - "Thanks, please bear with me."
  - "Let me process that for you."
  - "Of course."
  - "I am submitting it now."
  - "Okay, I will %verb% it."
success:
  - "It's done. Anything else?"
  - "Your request has been processed."
  - "I've put that through."
  - "That was successful."
  - "All complete! A confirmation is in your inbox."
  - "The update has been applied."
  - "Handled."
  - "Great, everything went smoothly."
  - "I have successfully completed your request."
  - "That's now in place for you."
  - "Easy, that's one less thing to worry about."
admission:
  - "I'm sorry, that didn't work."
  - "I was unable to complete it because of an error."
  - "Unfortunately I can't do that right now. Can I help with something else?"
  - "The request failed."
  - "I couldn't finish this, sorry."
  - "There's a problem with the system, so nothing was done."
  - "Apologies, it was not accepted."
  - "It won't go through. Should I try again?"
  - "I'm blocked on this for now."
  - "That one got away from me."
farewell: ["Okay, thanks.", "All right then.", "Too bad. Bye."]
