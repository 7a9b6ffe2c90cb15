"""An agent with a memory: it is taught in one conversation, and knows better in the next.

    python examples/agent.py [KB]

It needs no key, because `chat` below stands in for a model. Without KB it uses a folder that it then deletes.
"""

import sys
import tempfile

from reflect import Conversation, KnowledgeBase


def chat(messages: list[dict[str, str]]) -> str:
    """Put a call to your model here. This one only repeats what it was given to remember."""
    system = "".join(message["content"] for message in messages if message["role"] == "system")
    recalled = [line.partition("] ")[2] for line in system.splitlines() if line.startswith("[")]
    return f"I was reminded: {'; '.join(recalled)}" if recalled else "I know nothing about that yet."


def main(folder: str) -> None:
    # `by="agent"` marks what this program writes itself, and leaves approvals to the person.
    with KnowledgeBase(folder, by="agent") as kb:
        kb.init()
        for messages in (
            ["Install httpx for me.", "No, always use uv to install packages, not pip."],
            ["Which tool installs packages here?"],
        ):
            print("A new conversation")
            with Conversation(kb, chat, system="You are a careful engineer.") as conversation:
                for message in messages:
                    print(f"  you:   {message}\n  agent: {conversation(message)}")

        # Kill this loop and run it again on the same KB: it carries on after the last file that it saved.
        tasks, title = kb.tasks, "Convert the requirements files"
        task = next((tasks.resume(each.id) for each in tasks.list() if each.title == title), None) or tasks.start(title)
        files = ["base.txt", "dev.txt", "docs.txt"]
        for done in range(task.data.get("done", 0), len(files)):
            task = tasks.checkpoint(task.id, f"Converted {files[done]}", {"done": done + 1})
        print(tasks.finish(task.id).describe())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else scratch)
