"""The functions and the installed command, beside the binary that SCHEMACAP names."""

import json
import os
import re
import signal
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import schemacap

ROOT = Path(__file__).parents[3]
CATALOGS = [ROOT / "schemas/catalog.json", *sorted((ROOT.parent / "shared/data/catalogs").glob("*.json"))]
LOG = "".join(f"ok tést_{n}\n" if n != 700 else "FAIL checkout\n" for n in range(5000))
RESULT = {"content": [{"type": "text", "text": LOG}]}


def output_of(program, *arguments, value=None):
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    done = subprocess.run([program, *arguments], input=text, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout


def binary(*arguments, value=None):
    return output_of(os.environ["SCHEMACAP"], *arguments, value=value)


@pytest.mark.parametrize("path", CATALOGS, ids=lambda path: path.stem)
def test_schemas_come_out_as_from_the_binary(path, command):
    tools = json.loads(path.read_bytes())["tools"]
    assert schemacap.rewrite(tools) == json.loads(binary("rewrite", value=tools))
    flags = ["--profile", "openai,meta", "--max-depth", "6"]
    rewritten = binary("rewrite", *flags, value=tools)
    assert schemacap.rewrite(tools, {"profile": ["openai", "meta"]}, max_depth=6) == json.loads(rewritten)
    assert output_of(command, "rewrite", *flags, value=tools) == rewritten
    report = binary("check", "--format", "json", *flags, value=tools).replace('"<stdin>"', '"tools"')
    assert schemacap.check(tools, profile="openai,meta", max_depth=6) == json.loads(report)


def test_a_result_is_capped_as_by_the_binary_and_either_gives_it_back():
    capped = schemacap.cap(RESULT, max_result_tokens=300)
    reference = re.search(r"offload://\w+", json.dumps(capped))[0]
    assert json.loads(binary("retrieve", reference)) == RESULT
    assert json.loads(schemacap.retrieve(reference)) == RESULT
    assert schemacap.retrieve(reference, grep="FAIL") == binary("retrieve", reference, "--grep", "FAIL")
    assert capped == json.loads(binary("cap", "--max-result-tokens", "300", value=RESULT))


def test_a_string_is_capped_as_text(tmp_path):
    preview = schemacap.cap(LOG, max_result_bytes=900, store=tmp_path / "store")
    assert len(preview.encode()) <= 900
    assert "701: FAIL checkout" in preview
    assert schemacap.retrieve(re.search(r"offload://\w+", preview)[0], store=tmp_path / "store") == LOG


@pytest.mark.parametrize("value", [{"n": 10**40, "x": 0.1, "half": "\ud83d", "none": None}, "\ud83d é", [], None])
def test_what_fits_comes_back_equal(value):
    assert schemacap.cap(value) == value


def test_what_cannot_be_fixed_is_logged(caplog):
    schemacap.rewrite([{"name": "a", "inputSchema": {"type": "object"}}] * 2, profile="mcp", hide="b*")
    assert [message.split(":")[0] for message in caplog.messages] == ["`b*` matches no tool", "`a`"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_dept": 3}, "unknown option `max_dept`; did you mean `max_depth`"),
        ({"max_depth": 0}, "the option `max_depth`"),
        ({"profile": "opnai"}, "did you mean `openai`"),
        ({"profile": "missing.json"}, "missing.json: "),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        schemacap.rewrite([], options)


@pytest.mark.parametrize(
    ("function", "declared"),
    [
        (schemacap.check, schemacap.SchemaOptions),
        (schemacap.cap, schemacap.CapOptions),
        (schemacap.retrieve, schemacap.RetrieveOptions),
        (schemacap.compact, schemacap.CompactOptions),
        (schemacap.protect, schemacap.ProtectOptions),
    ],
)
def test_the_types_declare_every_option(function, declared):
    with pytest.raises(ValueError, match="expected one of") as raised:
        function([], {"zzz": 1})
    assert set(str(raised.value).split("one of ")[1].split(", ")) == set(typing.get_type_hints(declared))


@pytest.mark.parametrize("as_module", [False, True])
def test_the_command_can_start_itself_again(command, as_module):
    start = [sys.executable, "-m", "schemacap"] if as_module else [command]
    reference = re.search(r"offload://\w+", json.dumps(schemacap.cap(list(range(9000)), max_result_bytes=900)))[0]
    assert output_of(*start, "retrieve", reference, "--jq", "length").strip() == "9000"
    endless = subprocess.run(
        [*start, "retrieve", reference, "--jq", "def f: 1 + f; f"], capture_output=True, check=False
    )
    assert b"recurses too deeply" in endless.stderr
    config = Path("mcp.json")
    config.write_text('{"mcpServers": {"a": {"command": "cat"}}}')
    output_of(*start, "wrap", config)
    assert json.loads(config.read_text())["mcpServers"]["a"]["command"] == command


@pytest.mark.skipif(os.name == "nt" or signal.getsignal(signal.SIGINT) == signal.SIG_IGN, reason="needs interrupts")
def test_an_interrupt_ends_the_command(command):
    with subprocess.Popen([command, "check"], stdin=subprocess.PIPE) as process:
        # More than a pipe holds, so the command is reading when this returns.
        process.stdin.write(b" " * (1 << 20))
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=20) == -signal.SIGINT
