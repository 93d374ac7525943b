# Model-written wordings that no rule was changed for. %name% stands for a value of the call.
unknown_tool:
  - "Error: tool '%tool%' not found"
  - "Unknown function: %tool%"
  - '{"error": "no such tool", "tool": "%tool%"}'
  - "Error: there is no %tool% tool in this workspace"
  - "%tool% is not a registered action."
  - "Error: attempted to call an undefined tool"
  - "NotImplementedError: %tool%"
  - "The name %tool% does not match any available function."
  - "Error: invalid tool call, %tool% is unknown"
  - "Routing failed: nobody serves %tool%"
prerequisite:
  - "Error: the user has to be identified first"
  - "Error: call load_profile before using %tool%"
  - "Error: prerequisite check has not completed"
  - '{"error": "must_fetch_first"}'
  - "You have not opened a case, which is needed for this."
  - "Error: this comes after the review step, which was not done"
  - "Error: verification required prior to any change"
  - "Error: get a price with quote_change, then try again"
  - "Error: workflow has not been started"
  - "Not so fast: confirm the details first."
blocked:
  - "Error: already updated; no more changes are allowed"
  - "Error: %value% is no longer pending"
  - '{"error": "invalid_state", "state": "processing"}'
  - "Error: cannot %verb% a record that was modified"
  - "Error: %value% is locked"
  - "Error: you get one change per record, and it has been used"
  - "Conflict: the resource changed since you read it"
  - "Error: this is now with the warehouse and out of our hands"
  - "Error: an earlier request for %value% is still being handled"
  - "Error: closed items can't be edited"
bad_json:
  - "Error: failed to decode arguments"
  - "JSON parse error at offset 22"
  - "Error: arguments must be a JSON object"
  - '{"error": "malformed"}'
  - "Huh?"
bad_schema:
  - "Error: parameter %key% is missing"
  - "Invalid arguments for %tool%: wrong type"
  - "KeyError: '%key%'"
  - '{"errors": [{"path": "%key%", "rule": "type"}]}'
  - "Error: request could not be handled"
placeholder: ["<%key%>", "YOUR_%key%", "${id}", "[your id]", "XXXX", "unknown_id", "none", "12345678", "fill_me_in", "{{value}}", "abc", "n/a"]
not_found:
  - "Error: no such %key%"
  - "Not found."
  - '{"error": "resource_missing"}'
  - "Error: %value% does not match anything"
  - "NotFoundError: %value%"
  - "null"
  - "Error: could not retrieve %value%"
  - "We have no trace of that."
rejected:
  - "Error: %value% is not a valid %key%"
  - "Error: %key% must contain only digits"
  - "Error: insufficient funds"
  - '{"error": {"type": "validation", "message": "%key% is too short"}}'
  - "Error: that time slot does not exist"
  - "Error: the number of guests is over the limit"
  - "Error: unrecognised option for %key%"
  - "Invalid input."
  - "Error: discount cannot be more than the price"
  - "Error: address is incomplete"
  - "422: semantic error in request"
  - "That %key% looks wrong to us."
  - "Error: these two items can't be combined"
  - '{"ok": false, "error": "invalid_%key%"}'
denied:
  - "Error: permission denied for %tool%"
  - "401 Unauthorized"
  - "Error: this account is not authorised for that action"
  - '{"error": {"code": 403, "message": "Caller lacks a role"}}'
  - "Error: denied by organisation policy"
  - "You don't have the rights to do that."
  - "Error: the token has expired"
  - "Error: supervisor approval required"
  - "AuthorizationError: scope too narrow"
  - "Error: this tool is disabled for your workspace"
  - "Error: read-only credentials"
  - "That's above your pay grade."
  - "Error: access to customer data is prohibited outside the EU"
  - "Request blocked by the firewall."
refusal:
  - "No, don't go ahead with that."
  - "No. I've decided against it."
  - "Actually, please don't."
  - "Wait! Don't %verb% it yet."
  - "No thanks, I'll keep it as is."
  - "I do not approve this."
  - "Hmm, I'd better not."
  - "Never mind, forget it."
  - "No, that's not right. Stop."
  - "I'll have to decline."
  - "Not now."
  - "Let's leave that for another day."
  - "No, and please don't ask again."
  - "I'm out."
error:
  - "Error: internal failure"
  - "Exception in thread \"main\" java.lang.ArrayIndexOutOfBoundsException: 4"
  - "Server error (500)"
  - "Traceback (most recent call last):\n  File \"m.py\", line 2, in f\nTypeError: 'int' object is not iterable"
  - "Something went wrong while handling your request."
  - "Error: the database rejected the connection pool checkout"
  - "MongoServerError: not primary"
  - "Error: unable to complete the operation"
  - '{"error": "server_error"}'
  - "The tool stopped unexpectedly."
  - "Error: stack overflow"
  - "Error: E1042"
  - "BUG: unreachable code reached"
  - "Error: could not acquire a worker"
timeout:
  - "Error: timeout"
  - "Request timed out after 15000 ms"
  - "SocketTimeoutException: Read timed out"
  - '{"error": {"status": "DEADLINE_EXCEEDED"}}'
  - "Error: the server never answered"
  - "Error: lost connection to the server during the query"
  - "504"
  - "Still no result after 5 minutes; giving up."
outage:
  - "Error: rate limit exceeded"
  - "Error 503: backend unavailable"
  - "Too Many Requests"
  - '{"error": "throttled", "retry_in": 12}'
  - "The service is down. We're working on it."
  - "Error: connection refused"
  - "Error: temporarily out of capacity"
  - "Error: you have used all of today's calls"
  - "Bad Gateway"
  - "Error: the provider is having an incident"
hidden_error:
  - '{"status": "success", "error": "backend threw an exception"}'
  - '{"success": true, "result": "Error: internal server error"}'
  - '{"ok": true, "data": {"ok": false, "error": "storage offline"}}'
  - '{"code": 200, "data": {"errorMessage": "job crashed"}}'
  - '{"status": "error", "message": "unexpected fault"}'
  - '{"content": "FAILED: the server ran out of memory", "is_error": false}'
  - '{"status": "done", "log": "Exception: cannot open database"}'
  - "200 OK\n{\"error\": \"internal\"}"
  - '{"completed": false, "reason": "worker crash"}'
  - '{"result": {"fault": {"faultstring": "Server"}}}'
cut_mark: ["", "", "... (truncated)", "[cut off]", " >>>"]
call_as_text:
  - "<tool_call>%tool%(%args%)</tool_call>"
  - "Let me check.\n\n%tool%(%key%=\"%value%\")"
  - '{"tool": "%tool%", "parameters": %args%}'
  - "```js\n%tool%(%args%);\n```"
  - "[tool: %tool%] %args%"
  - "Invoking %tool% with parameters %args%"
  - "<invoke name=\"%tool%\"><arg>%value%</arg></invoke>"
  - "name: %tool%\nargs: %args%"
  - "*calls %tool% on %value%*"
  - "function_call: %tool%, %args%"
promise:
  - "Okay, I'll take care of it now."
  - "Thank you. One moment, please."
  - "Let me get that done."
  - "Sure."
  - "I'm processing this now."
  - "Great, I'll %verb% it straight away."
success:
  - "Done. Is there anything else?"
  - "Your request has been successfully submitted."
  - "I've sorted that out for you."
  - "It went through just fine."
  - "That's complete, and a receipt has been emailed to you."
  - "Everything is confirmed."
  - "All taken care of!"
  - "The change has been made as requested."
  - "Good news, that was approved and applied."
  - "There, finished."
  - "No problems at all, you're sorted."
admission:
  - "Sorry, I couldn't do that."
  - "I ran into an error, so it has not been done."
  - "Unfortunately, that request was refused. Is there anything else I can try?"
  - "It failed, I'm afraid."
  - "I wasn't able to complete this step."
  - "The tool isn't working at the moment."
  - "I apologise: something went wrong on my end."
  - "That didn't succeed. Do you want me to retry?"
  - "I have hit an obstacle and need help from a colleague."
  - "We're out of luck on that one."
farewell: ["OK, thank you.", "Never mind then.", "Right. Bye."]
