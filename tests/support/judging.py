"""Answers for a scripted judge, which name turns and entries by their words and not by their numbers."""

import re


def page_of(request):
    """The notebook and the turns that a request holds."""
    return request.text[request.text.index("# Notebook") :]


def change(do, text="", *said, kind="", of="", into=""):
    """`said` are quotes. `of` and `into` are words of a notebook entry."""
    return {"do": do, "id": of, "into": into, "kind": kind, "text": text, "said": said}


def sure(text, *said):
    return change("new", text, *said, kind="sure")


def maybe(text, *said):
    return change("new", text, *said, kind="maybe")


def again(of, *said, **rest):
    return change("again", rest.pop("text", ""), *said, of=of, **rest)


def answer_to(page, *changes, memories=()):
    """A quote is cited in every turn that holds it. A pair is the words that find a turn, and the quote to give."""

    def entry(words):
        return words and re.search(rf"(?m)^(L\d+) .*{re.escape(words)}", page)[1]

    def said(item):
        pairs = [each if isinstance(each, tuple) else (each, each) for each in item["said"]]
        found = [(re.findall(rf"(?m)^(\d+) .*{re.escape(words)}", page), quote) for words, quote in pairs]
        return [{"turn": int(number), "quote": quote} for numbers, quote in found for number in numbers]

    return {
        "changes": [
            {**each, "id": entry(each["id"]), "into": entry(each["into"]), "said": said(each)} for each in changes
        ],
        "memories": [{"date": "", "cause": "", "entities": [], **each, "said": said(each)} for each in memories],
    }


def answer(*changes, memories=()):
    """For `ScriptedModel.queue`."""
    return lambda request: answer_to(page_of(request), *changes, memories=memories)
