#!/bin/sh
# Stands in for the reader's MCP server. It lists the tools in the file that TOOLS names.
while read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([^,]*\),.*/\1/p')
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"tickets"}}' ;;
    *'"tools/list"'*) result=$(cat "$TOOLS") ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done
