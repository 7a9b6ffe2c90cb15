"""`reflect ui` in a process of its own, and a browser tab that notes whatever goes wrong."""

import subprocess
from contextlib import contextmanager
from urllib.parse import quote

from playwright.sync_api import expect

from tests.support.product import REFLECT, eventually

PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)
# A toast fades after ten seconds, which a busy machine can spend between two steps of a test.
NO_LONG_TIMERS = """{
  const start = window.setTimeout;
  window.setTimeout = (work, ms, ...rest) => (ms >= 10_000 ? 0 : start(work, ms, ...rest));
}"""


@contextmanager
def ui(*arguments, opens=False):
    """Yields the link that it prints."""
    command = [REFLECT, "ui", "--port", "0", *arguments, *["--no-open"] * (not opens)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            link = process.stdout.readline().strip()
            assert link.startswith("http://127.0.0.1:")
            yield link
        finally:
            process.terminate()


class Tab:
    def __init__(self, context, link):
        self.page, self.link, self.url = context.new_page(), link, link.partition("/#")[0]
        self.errors, self.requests = [], []
        context.set_default_timeout(PATIENCE_MS)
        self.page.add_init_script(NO_LONG_TIMERS)
        self.page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("dialog", lambda dialog: (self.errors.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.main, self.dialog = self.page.locator("main"), self.page.get_by_role("dialog")
        self.toast = self.page.locator("#toast")

    def open(self, place=""):
        """Loads the page afresh, as from the link."""
        secret = self.link.partition("?")[2]
        self.page.goto("about:blank")
        self.page.goto(f"{self.url}/#/{place}{'&' if '?' in place else '?'}{secret}")
        self.settle()

    def open_note(self, id):
        self.open(f"note/{quote(id, safe='')}")

    def settle(self):
        expect(self.main).to_have_attribute("aria-busy", "false")
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def expect_error(self, words):
        """Waits for the one console error that a test provokes. Any other fails it."""
        eventually(lambda: self.page.wait_for_timeout(1) or self.errors)  # Events arrive only during a call.
        assert words in self.errors.pop()

    def panel(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def shows(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_have_text(title)
