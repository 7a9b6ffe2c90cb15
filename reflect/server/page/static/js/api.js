// Requests to the server, with the token if there is one.
import { search } from "./address.js";

export class Failure extends Error {
  constructor(status, body) {
    super(body.error);
    Object.assign(this, { status, remedy: body.remedy ?? "", body });
  }
}

const stored = () => sessionStorage.getItem("token") ?? localStorage.getItem("token");

export async function send(path, body, token = stored()) {
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  let response;
  try {
    response = await fetch(path, body ? { method: "POST", headers, body: JSON.stringify(body) } : { headers });
  } catch {
    throw new Failure(0, { error: "The server does not answer", remedy: "Start it again with `reflect ui`." });
  }
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}` }));
  if (!response.ok) throw new Failure(response.status, answer);
  return answer;
}

export const get = (path, query = {}) => send(`api/${path}${search(query)}`);

let posts = 0;

/** Whether a request that may change the files is still unanswered. */
export const posting = () => posts > 0;

export function post(path, body) {
  posts++;
  return send(`api/${path}`, body).finally(() => posts--);
}

let [last, unwritten] = [Promise.resolve(), 0];

/** Runs `write` after those that were started before it. */
export function inTurn(write) {
  unwritten++;
  last = last
    .then(write)
    .catch(reportError)
    .finally(() => unwritten--);
}

/** Resolves when all that `inTurn` has been given is written. */
export const writing = () => last;

addEventListener("beforeunload", (event) => unwritten > 0 && posting() && event.preventDefault());
