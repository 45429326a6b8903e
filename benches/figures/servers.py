"""Installs the public servers at pinned versions, and saves the catalog of each."""

import json
import os
import socket
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from programs import WORK, Failure, binary, python_environment, run, schemacap

# npm takes each dependency as it was on this day.
NPM_BEFORE = "2026-12-25"
# Whop names a fork of jq-web by its URL. Only calls use it, so the registry's package stands in.
NPM_OVERRIDES = {"jq-web": "0.6.2"}
# Most of what a Python server lists is written by these.
PYTHON_PINS = ["fastmcp==4.2.10", "mcp==2.4.1", "pydantic==2.14.4"]


@dataclass(frozen=True)
class Server:
    """In `command` and `variables`, {api} is a closed port on loopback and {key} is a placeholder."""

    name: str
    package: str
    tools: int
    command: str
    variables: str = ""


SERVERS = [
    Server("antv-chart", "@antv/mcp-server-chart@0.9.10", 27, "mcp-server-chart", "VIS_REQUEST_SERVER={api}"),
    Server("filesystem", "@modelcontextprotocol/server-filesystem@2026.8.31", 14, "mcp-server-filesystem ."),
    Server(
        "hubspot",
        "@hubspot/mcp-server@0.4.0",
        21,
        "mcp-hubspot",
        "PRIVATE_APP_ACCESS_TOKEN={key} BASE_URL_OVERRIDE={api}",
    ),
    Server(
        "iterable",
        "@iterable/mcp@1.9.0",
        118,
        "iterable-mcp",
        # Without file storage, it would put the placeholder into the user's keychain.
        "ITERABLE_API_KEY={key} ITERABLE_BASE_URL={api} ITERABLE_MCP_FORCE_FILE_STORAGE=true "
        "ITERABLE_USER_PII=true ITERABLE_ENABLE_WRITES=true ITERABLE_ENABLE_SENDS=true",
    ),
    Server("lark", "@larksuiteoapi/lark-mcp@0.5.1", 19, "lark-mcp mcp -a {key} -s {key} --domain {api}"),
    Server(
        "neo4j-data-modeling",
        "mcp-neo4j-data-modeling==0.8.2",
        16,
        "mcp-neo4j-data-modeling",
        "FASTMCP_CHECK_FOR_UPDATES=off FASTMCP_TELEMETRY_MODE=off",
    ),
    Server("notion", "@notionhq/notion-mcp-server@2.5.2", 24, "notion-mcp-server", "NOTION_TOKEN={key} BASE_URL={api}"),
    Server("playwright", "@playwright/mcp@0.0.86", 25, "playwright-mcp"),
    Server(
        "postman",
        "@postman/postman-mcp-server@2.13.0",
        204,
        "postman-mcp-server --full --quiet",
        "POSTMAN_API_KEY={key} POSTMAN_API_BASE_URL={api} POSTMAN_LEARNING_CENTER_MCP_URL={api} "
        "POSTMAN_MCP_TELEMETRY=false",
    ),
    Server("rea", "rea-agents@3.1.0", 116, "rea --mcp"),
    Server("webflow", "webflow-mcp-server@1.0.0", 43, "webflow-mcp-server", "WEBFLOW_TOKEN={key}"),
    Server("whop", "@whop/mcp@0.0.6", 112, "mcp-server", "WHOP_API_KEY={key} WHOP_BASE_URL={api}"),
]


def install(server: Server) -> Path:
    """Installs a server without running any of its scripts, and gives the folder of its programs."""
    home = WORK / "servers" / server.name
    if "==" in server.package:
        return python_environment(home, [server.package, *PYTHON_PINS]).parent
    package, version = server.package.rsplit("@", 1)
    home.mkdir(parents=True, exist_ok=True)
    (home / "package.json").write_text(json.dumps({"dependencies": {package: version}, "overrides": NPM_OVERRIDES}))
    run("npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--before", NPM_BEFORE, cwd=home)
    return home / "node_modules" / ".bin"


def fetch(server: Server) -> bytes:
    programs = install(server)
    # A port that is bound and not listening refuses every connection, and no other program can take it.
    with tempfile.TemporaryDirectory() as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        values = {"api": f"http://127.0.0.1:{closed.getsockname()[1]}", "key": "0" * 32}
        program, *arguments = server.command.format(**values).split()
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TMPDIR": home, "DO_NOT_TRACK": "1"}
        environment |= dict(pair.split("=", 1) for pair in server.variables.format(**values).split())
        return schemacap("fetch", "--", programs / program, *arguments, env=environment, cwd=home)


def list_all() -> tuple[list[Path], list[str]]:
    """The saved catalogs, and the packages that could not be listed."""
    binary()
    files, missing = [], []
    for server in SERVERS:
        version = server.package.replace("==", "@").rsplit("@", 1)[1]
        path = WORK / "catalogs" / f"{server.name}-{version}.json"
        try:
            if not path.exists():
                print(f"listing {server.package}", file=sys.stderr)
                catalog = fetch(server)
                if (count := len(json.loads(catalog)["tools"])) != server.tools:
                    raise Failure(f"it has {count} tools, not {server.tools}")
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(catalog)
            files.append(path)
        except (Failure, OSError) as failure:
            print(f"warning: no {path.name}, since {server.package} was not listed: {failure}", file=sys.stderr)
            missing.append(server.package)
    return files, missing
