#!/usr/bin/env python3
"""A host filter for `whypend --extender`: keeps some hosts for their owners."""
import json
import sys

OWNERS = {"gpu01": "bo", "gpu02": "bo"}

for line in sys.stdin:
    request = json.loads(line)
    user = request["job"]["user"]
    reject = {
        host: f"kept for {OWNERS[host]}"
        for host in request["hosts"]
        if OWNERS.get(host, user) != user
    }
    # Without the flush, whypend waits for an answer that is still in Python's buffer.
    print(json.dumps({"reject": reject}), flush=True)
