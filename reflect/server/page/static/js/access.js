// Who is using the page. A token is kept in this origin's storage: a cookie would reach every port of the host.
import { changed, current, replace } from "./address.js";
import { Failure, get, send } from "./api.js";
import { h } from "./dom.js";
import { field, panel, problem } from "./parts/basics.js";

export const caller = { known: false, seesAll: false, writes: false };

/** Takes a launch token, or the code that buys one, out of the address. */
export async function takeSecret() {
  const { token, code } = current().query;
  if (!token && !code) return;
  replace(changed({ token: "", code: "" }));
  try {
    const offered = token ?? (await send("launch", { code })).token;
    await send("api/whoami", null, offered);
    sessionStorage.removeItem("token");
    localStorage.setItem("token", offered);
    caller.known = false;
  } catch (error) {
    // The link of an earlier run must not displace a token that works.
    if (!lockedOut(error)) throw error;
  }
}

export async function identify() {
  if (caller.known) return;
  const who = await get("whoami");
  Object.assign(caller, { known: true, seesAll: who.contexts === null, writes: !who.read_only });
}

export const lockedOut = (error) => error instanceof Failure && error.status === 401;

export function signIn(then) {
  const secret = h("input", { type: "password", autocomplete: "off", required: true, pattern: "\\s*[!-~]+\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", secret.value.trim());
    then();
  };
  caller.known = false;
  return panel(
    "This page needs a token",
    h(
      "form.stack.pad",
      { onsubmit },
      h("p", "Open the link that ", h("code", "reflect ui"), " printed. Each run of it has a new one."),
      sessionStorage.getItem("token") && problem({ message: "That token is unknown or revoked" }),
      field("On a team's server, give your token. It is kept until this tab is closed.", secret),
      h(".row", h("button.primary", "Open")),
    ),
  );
}
