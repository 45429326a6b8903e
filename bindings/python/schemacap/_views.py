"""A conversation on its way to the library, and its view on the way back into the caller's own types."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from . import _native
from ._bridge import answer, encode, plain


@dataclasses.dataclass(frozen=True)
class _Form:
    """How one message is made JSON, and made again from JSON."""

    dump: Callable[[Any], Any] = lambda message: message
    load: Callable[[Any], Any] = lambda message: message


def _form_of(messages: object) -> _Form:
    first = messages[0] if isinstance(messages, Sequence) and messages else None
    packages = {base.__module__.split(".")[0] for base in type(first).__mro__}
    if "pydantic_ai" in packages:
        from pydantic_ai.messages import ModelMessagesTypeAdapter as adapter

        return _Form(
            dump=lambda message: adapter.dump_python([message], mode="json", fallback=str)[0],
            load=lambda message: adapter.validate_json(encode([message]))[0],
        )
    if "langchain_core" in packages:
        from langchain_core.messages import BaseMessage, convert_to_messages, message_to_dict, messages_from_dict

        # These fields can hold any object, and no model reads them. They stay behind, under a number.
        private: list[dict[str, object]] = []

        def dump(message: Any) -> Any:
            if not isinstance(message, BaseMessage):
                message = convert_to_messages([message])[0]
            private.append({name: value for name, value in message if name in ("artifact", "response_metadata")})
            numbered = dict.fromkeys(private[-1]) | {"response_metadata": {"number": len(private) - 1}}
            return message_to_dict(message.model_copy(update=numbered))

        def load(dumped: Any) -> Any:
            message = messages_from_dict([dumped])[0]
            number = message.response_metadata.get("number")
            return message if number is None else message.model_copy(update=private[number])

        return _Form(dump, load)
    return _Form()


def view(job: str, log: Any, options: str) -> Any:
    """The view of a list of messages, or of a request that holds one. A message that stays is the caller's own."""
    binary: dict[object, object] = {}

    def convert(value: object) -> object:
        # A provider's SDK sends only the fields that were set.
        if not isinstance(value, type) and (dump := getattr(value, "model_dump", None)):
            return dump(mode="json", by_alias=True, exclude_unset=True)
        converted = plain(value)
        if isinstance(value, bytes | bytearray) and value:
            binary[converted] = value
        return converted

    def revived(value: object) -> object:
        if isinstance(value, dict):
            return {key: revived(item) for key, item in value.items()}
        return [revived(item) for item in value] if isinstance(value, list) else binary.get(value, value)

    lists = log if isinstance(log, Mapping) else {None: log}
    forms = {key: _form_of(value) for key, value in lists.items() if isinstance(value, list | tuple)}
    dumped = {key: list(map(forms[key].dump, value)) if key in forms else value for key, value in lists.items()}
    request = dumped if isinstance(log, Mapping) else dumped[None]
    output = answer(_native.run(job, encode(request, convert), options))
    key, shown = output["key"], output["view"]
    originals, messages = (log[key], shown[key]) if key else (log, shown)
    if not isinstance(messages, list):
        return log if shown == request else revived(shown)
    load = forms.get(key, _Form()).load
    messages = [
        load(revived(message)) if index is None else originals[index]
        for message, index in zip(messages, output["unchanged"], strict=True)
    ]
    return {**log, key: messages} if key else messages
