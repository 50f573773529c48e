// Finds out who is there, and resumes them or has them join.
//
// A participant's trials open to a key, not to their identifier. The page makes the key and keeps it before
// it joins, so a reply that is lost cannot lock anybody out.

import { namedIn, randomHex } from "../common/link.js";
import { Refusal, Server } from "./server.js";

/** @import { Screens } from "../common/screens.js" */
/** @import { Shelf } from "./shelf.js" */
/** @import { Brief, Study } from "./types.js" */

/**
 * @param {string | null | undefined} key
 * @param {Screens} screens
 * @returns {Promise<{ server: Server, brief: Brief } | undefined>}
 */
async function resume(key, screens) {
  if (!key || !/^[0-9a-f]{32}$/.test(key)) return undefined;
  const server = new Server(key);
  try {
    return { server, brief: await screens.patiently(server.json("brief")) };
  } catch (error) {
    if (error instanceof Refusal && error.message === "closed") return undefined;
    throw error;
  }
}

/**
 * Gives nothing if they do not consent.
 * @param {Study} study
 * @param {Shelf} shelf
 * @param {Screens} screens
 */
export async function enter(study, shelf, screens) {
  const link = new URL(location.href);
  let named = namedIn(link.searchParams, study.parameters);
  // Whoever edits the identifier in the address may leave the last participant's key behind it.
  const linked = await resume(new URLSearchParams(link.hash.slice(1)).get("key"), screens);
  let entered = linked && (!named || linked.brief.participant === named) ? linked : undefined;

  if (!entered && !named && !study.is_preview) {
    if (study.identifier === "link") throw new Refusal("no_identifier");
    if (study.identifier === "ask") named = await screens.askIdentifier();
  }
  const whose = [study.id, named ?? ""];
  const earlier = await shelf.key(whose);
  if (!entered) {
    entered = await resume(earlier, screens);
    if (entered && !named && !(await screens.askToResume())) entered = undefined;
  }
  if (!entered) {
    if ((await screens.patiently(new Server().json("vacancy"))).is_full) throw new Refusal("full");
    if (!(await screens.askConsent())) return undefined;
    // They may have joined in another tab meanwhile.
    const latest = await shelf.key(whose);
    if (latest !== earlier) entered = await resume(latest, screens);
  }
  if (!entered) {
    const server = new Server(randomHex(16));
    await shelf.keepKey(whose, server.key ?? "");
    const kept = [...link.searchParams].filter(([name]) => study.keep.includes(name));
    const participant = (!study.is_preview && named) || `anon-${randomHex(6)}`;
    const joining = server.json("join", { participant, link: Object.fromEntries(kept) });
    entered = { server, brief: await screens.patiently(joining) };
  }
  if (study.is_preview) return entered;

  const { server, brief } = entered;
  await shelf.keepKey([study.id, brief.participant], server.key ?? "");
  // The address becomes the participant's own link. Browsers never send what follows the #.
  link.hash = `key=${server.key}`;
  if (!namedIn(link.searchParams, study.parameters)) {
    link.searchParams.set(study.parameters[0], brief.participant);
  }
  history.replaceState(null, "", link);
  return entered;
}

/**
 * Lets the next person at this computer start afresh, without being offered a finished session.
 * @param {Study} study
 * @param {Shelf} shelf
 * @param {Server} server
 */
export async function forgetUnnamed(study, shelf, server) {
  if ((await shelf.key([study.id, ""])) === server.key) await shelf.keepKey([study.id, ""], "");
}
