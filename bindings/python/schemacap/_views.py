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
        from langchain_core.messages import message_to_dict, messages_from_dict

        def dump(message: Any) -> Any:
            # An artifact can be any object, and never reaches a model.
            has_artifact = getattr(message, "artifact", None) is not None
            return message_to_dict(message.model_copy(update={"artifact": None}) if has_artifact else message)

        return _Form(dump, load=lambda message: messages_from_dict([message])[0])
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

    def dumped(value: Any) -> Any:
        return list(map(_form_of(value).dump, value)) if isinstance(value, list | tuple) else value

    request = {key: dumped(value) for key, value in log.items()} if isinstance(log, Mapping) else dumped(log)
    output = answer(_native.run(job, encode(request, convert), options))
    key, shown = output["key"], output["view"]
    originals, messages = (log[key], shown[key]) if key else (log, shown)
    if not isinstance(messages, list):
        return log if shown == request else revived(shown)
    load = _form_of(originals).load
    messages = [
        load(revived(message)) if index is None else originals[index]
        for message, index in zip(messages, output["unchanged"], strict=True)
    ]
    return {**log, key: messages} if key else messages
