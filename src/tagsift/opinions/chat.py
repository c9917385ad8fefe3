"""Opinions from a chat model, on any server that speaks OpenAI's protocol."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Protocol
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from tagsift._errors import InputError, import_extra
from tagsift.opinions.prompt import INSTRUCTIONS, read_reply, write_message
from tagsift.opinions.source import Answer, Pair

_KEY = "OPENAI_API_KEY"
_RETRIES = 4
# Room for a model that reasons first. No context has this size, so an error can be traced to it.
_REPLY_TOKENS = 4000
# Servers share no code for these failures, so their wording is all there is to go by.
_TOO_LONG = re.compile(
    r"context.(length|size|window)|max.model.len|too.long|too many tokens|input.token", re.I
)
_REFUSED = re.compile(r"content.(filter|policy|management)|invalid_prompt|flagged", re.I)
_NO_QUOTA = re.compile(r"insufficient.(quota|balance)|credit balance", re.I)
# A word, or two Chinese, Japanese or Korean characters, takes at least one token.
_WORD = re.compile(r"[\u3040-\ud7af]{1,2}|[^\s\u3040-\ud7af]+")


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None


class _Completion(BaseModel):
    """The parts of a reply that are used. The client's own classes are not validated."""

    choices: list[_Choice]
    usage: _Usage | None = None


class _Response(Protocol):
    status_code: int
    headers: dict[str, str]

    def read(self) -> bytes: ...


class Chat:
    """The model `name` on the server at `url`."""

    concurrency = 4

    def __init__(self, name: str, url: str) -> None:
        self.name, self._url = name, url.rstrip("/")
        self.identity: str | None = f"{self._url} {name} {INSTRUCTIONS}"
        is_local = _host(url) in ("localhost", "127.0.0.1", "::1")
        self._openai = import_extra("openai", "chat", "--opinion-url")
        self._key = os.environ.get(_KEY, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{_KEY} has a character that no key has. Set it again.")
        self._client = self._openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            max_retries=_RETRIES,
            # Neither a redirect nor, for a server on this machine, a proxy takes texts elsewhere.
            http_client=self._openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=not is_local,
                event_hooks={"response": [_stop_at_empty_quota]},
            ),
        )
        # Ollama knows only the older name of the limit, and ignores the newer one in silence.
        self._options = {"temperature": 0, "max_tokens": _REPLY_TOKENS}
        self._has_replied = False

    def plan(self, pairs: list[Pair]) -> list[list[Pair]]:
        """One request for each text, and another where copies describe a tag differently."""
        requests, seen = defaultdict(list), Counter[tuple[str, str]]()
        for pair in pairs:
            seen[pair.text, pair.tag] += 1
            requests[pair.text, seen[pair.text, pair.tag]].append(pair)
        return list(requests.values())

    def answer(self, request: list[Pair]) -> Sequence[Answer]:
        message = write_message(request)
        completion = self._complete(message, self._options)
        if not isinstance(completion, _Completion):
            return [completion] * len(request)
        if completion.usage and _was_cut(message, completion.usage.prompt_tokens or 0):
            return ["too_long"] * len(request)
        choice = completion.choices[0] if completion.choices else _Choice()
        reply = choice.message or _Message()
        if reply.refusal or choice.finish_reason in ("content_filter", "refusal"):
            return ["refused"] * len(request)
        content = reply.content or ""
        text = content if isinstance(content, str) else "".join(part.text for part in content)
        return read_reply(text, [pair.tag for pair in request], choice.finish_reason == "length")

    def _complete(self, message: str, options: dict[str, int]) -> _Completion | Answer:
        """The reply, or why this row has none. A failure that every row would meet is raised."""
        messages = [
            {"role": "system", "content": INSTRUCTIONS},
            {"role": "user", "content": message},
        ]
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.name, messages=messages, extra_body=options
            )
            completion = _Completion.model_validate_json(response.content)
        except self._openai.APIStatusError as error:
            status, said = error.status_code, error.response.text
        except self._openai.APIConnectionError:
            raise self._fault("did not answer. Check --opinion-url and the connection") from None
        except ValidationError:
            if self._has_replied:
                return "unreadable"
            raise self._fault("sent no chat reply. Its address usually ends in /v1") from None
        else:
            self._options, self._has_replied = options, True
            return completion
        if status == 402 or _NO_QUOTA.search(said):
            raise self._fault("says that the quota is used up. Add credit")
        if status in (400, 403) and _REFUSED.search(said):
            return "refused"
        if status in (401, 403):
            # Such a reply often quotes part of the key.
            fault = "did not accept the key in" if self._key else "needs a key. Put it in"
            raise self._fault(f"{fault} the environment variable {_KEY}")
        if status in (400, 422) and (fewer := _without_rejected(options, said)) != options:
            return self._complete(message, fewer)
        if status == 413 or (status != 429 and _TOO_LONG.search(said)):
            return "too_long"
        said = " ".join(said.replace(self._key or _KEY, _KEY).split())
        is_busy = status == 429 or status >= 500
        remedy = "Try again later" if is_busy else "Check --opinion and --opinion-url"
        raise self._fault(f"answered with status {status}: {said[:300]!r}. {remedy}")

    def _fault(self, what: str) -> InputError:
        return InputError(
            f"The chat server {self._url} {what}. Any answers so far are cached, and the next "
            "run continues from them."
        )


def _host(url: str) -> str:
    """The message does not repeat the address, which may hold a secret."""
    try:
        parts = urlsplit(url)
        is_plain = not (re.search(r"[@?#\s]", url) or parts.port == 0)
        if is_plain and parts.scheme in ("http", "https") and parts.hostname:
            return parts.hostname
    except ValueError:
        pass
    raise InputError(
        "--opinion-url must be an address such as http://localhost:8080/v1, with no password or "
        f"query. Put a key in the environment variable {_KEY}."
    )


def _stop_at_empty_quota(response: _Response) -> None:
    """The client would wait and retry, as it does for a rate limit, which has the same status."""
    if response.status_code == 429 and _NO_QUOTA.search(response.read().decode(errors="replace")):
        response.headers["x-should-retry"] = "false"


def _without_rejected(options: dict[str, int], error: str) -> dict[str, int]:
    """Leave out the option that `error` names. The older limit gives way to the newer one."""
    for name, value in options.items():
        if name in error or (value == _REPLY_TOKENS and re.search(rf"\b{value}\b", error)):
            rest = {other: options[other] for other in options if other != name}
            return rest | ({"max_completion_tokens": value} if name == "max_tokens" else {})
    return options


def _was_cut(message: str, tokens_read: int) -> bool:
    """Ollama silently cuts a prompt to its context, or to half of it plus two tokens."""
    is_at_limit = tokens_read >= 1024 and 1 in (
        tokens_read.bit_count(),
        (tokens_read - 2).bit_count(),
    )
    # No context is smaller than 128 tokens: a lower count is a placeholder.
    return is_at_limit or 128 <= tokens_read < len(_WORD.findall(message))
