// Addresses: `#/page/id?name=value`. Everything that a view shows follows from its address.

export function current() {
  const [, path, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const [page, ...rest] = path.split("/");
  return { page, id: decoded(rest.join("/")), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function search(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return query && `?${query}`;
}

export const to = (page, id = "", query = {}) => `#/${page}${id && `/${encodeURIComponent(id)}`}${search(query)}`;

/** The present address with some values changed. */
export function changed(values) {
  const { page, id, query } = current();
  return to(page, id, { ...query, ...values });
}

export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}

/** Changes the address without a new entry in the history, and without drawing anything. */
export const replace = (address) => history.replaceState(history.state, "", address);

/** Asks for the present view to be drawn again from fresh data. */
export const refresh = () => dispatchEvent(new Event("refresh"));
