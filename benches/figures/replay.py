"""An MCP server that only lists the tools of a saved catalog. Usage: replay.py CATALOG"""

import json
import sys
from pathlib import Path

for line in sys.stdin.buffer:
    request = json.loads(line)
    if "id" not in request:
        continue
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    if request["method"] == "initialize":
        reply["result"] = {
            "protocolVersion": request["params"]["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "replay", "version": "1"},
        }
    elif request["method"] == "tools/list":
        reply["result"] = {"tools": json.loads(Path(sys.argv[1]).read_bytes())["tools"]}
    else:
        reply["error"] = {"code": -32601, "message": "Method not found"}
    print(json.dumps(reply), flush=True)
