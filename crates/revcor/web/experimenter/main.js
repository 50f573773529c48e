// The experimenter's page.

import { make, offerFile, part, sleep } from "../common/dom.js";
import { showPeople } from "./people.js";
import { request } from "./server.js";

/** @import { Person } from "./people.js" */

/**
 * @typedef {object} Status
 * @property {string} title
 * @property {string} link
 * @property {string} preview
 * @property {string[]} conditions
 * @property {string[]} warnings
 * @property {Person[]} participants
 */

/** @typedef {{ figures: { title: string, caption: string, svg: string }[], trials_to_add: number }} Images */

const STATUS_MS = 2000;
const IMAGES_MS = 4000;

/** @param {string[]} warnings */
function warn(warnings) {
  const shown = part("warnings");
  if (shown.textContent === warnings.join("")) return;
  shown.replaceChildren(...warnings.map((text) => make("p", { className: "warning" }, text)));
}

/**
 * Does what the experimenter asked for, or says why not.
 * @param {() => Promise<void>} action
 */
function attempt(action) {
  part("trouble").hidden = true;
  return action().catch(({ message }) =>
    Object.assign(part("trouble"), { hidden: false, textContent: message }),
  );
}

/** @param {string} participant */
async function newLink(participant) {
  const { link } = await (await request("link", { participant })).json();
  const name = make("bdi", {}, participant);
  part("new-link").replaceChildren("Give this link to ", name, " alone: ", make("code", {}, link));
  part("new-link").hidden = false;
}

async function showStatus() {
  /** @type {Status} */
  const { title, link, preview, conditions, warnings, participants } = await (await request("status")).json();
  if (part("content").hidden) {
    document.title = part("title").textContent = title || "revcor";
    part("link").textContent = link;
    part("preview").setAttribute("href", preview);
    part("content").hidden = false;
  }
  part("apart").hidden = !participants.some((person) => person.answers_apart > 0);
  warn(warnings);
  showPeople(participants, conditions, (name) => attempt(() => newLink(name)));
}

async function showImages() {
  /** @type {Images} */
  const { figures, trials_to_add } = await (await request("images")).json();
  const made = figures.map(async ({ title, caption, svg }) => {
    const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}`, alt: title });
    await image.decode();
    return make("figure", {}, image, make("figcaption", {}, caption));
  });
  part("figures").replaceChildren(...(await Promise.all(made)));
  part("behind").textContent = trials_to_add > 0 ? `${trials_to_add} more trials are being added.` : "";
}

/**
 * @param {() => Promise<void>} show
 * @param {number} milliseconds
 */
async function keepShowing(show, milliseconds) {
  for (;;) {
    await show().catch(({ message }) => warn([message]));
    do await sleep(milliseconds);
    while (document.hidden);
  }
}

for (const button of part("downloads").querySelectorAll("button")) {
  const name = button.dataset.name ?? "";
  button.onclick = async () => {
    button.disabled = true;
    await attempt(async () => offerFile(name, await (await request(`download/${name}`)).blob()));
    button.disabled = false;
  };
}
keepShowing(showStatus, STATUS_MS);
keepShowing(showImages, IMAGES_MS);
