// Requests with the experimenter's token.

// The token moves out of the address, and so out of the history and of screenshots.
const linked = new URLSearchParams(location.hash.slice(1)).get("token");
if (linked) sessionStorage.setItem("token", linked);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

/**
 * Fails with a message for the experimenter.
 * @param {string} path
 * @param {object} [body]
 */
export async function request(path, body) {
  const reply = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${sessionStorage.getItem("token")}` },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Error("The server does not answer. If it was started again, open the link that it printed.");
  });
  if (reply.status === 401)
    throw new Error("Open the whole link that `revcor serve` printed, with its token.");
  if (!reply.ok) throw new Error((await reply.json()).error);
  return reply;
}
