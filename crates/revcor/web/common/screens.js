// The screens around the trials: texts, questions and notices.

import { make, part, sleep, withBold } from "./dom.js";

/** @import { Question } from "../participant/types.js" */

const LONGEST_REPLY = 2000;
/** A wait that is longer than this is explained. */
const PATIENCE_MS = 2000;
/** Time to look back at the middle after such a wait. */
const RECOVERY_MS = 1000;
/** Time to look back at the middle after a screen of text. */
export const SETTLING_MS = 500;
/** A press that comes sooner was meant for the screen before, as the second of a double click is. */
export const DOUBLE_PRESS_MS = 500;

/** @type {Set<number>} */
const pointersDown = new Set();
addEventListener("pointerdown", ({ pointerId }) => pointersDown.add(pointerId), true);
addEventListener("pointerup", ({ pointerId }) => pointersDown.delete(pointerId), true);
addEventListener("pointercancel", ({ pointerId }) => pointersDown.delete(pointerId), true);

/**
 * Keeps a new card from input that began before it. A finger clicks whatever lies under it when it lifts.
 * @param {HTMLElement} card
 */
async function arm(card) {
  card.inert = true;
  const held = [...pointersDown];
  // A long press does not click, and its end may never be reported.
  for (
    let waited = 0;
    waited < 2 * DOUBLE_PRESS_MS && held.some((id) => pointersDown.has(id));
    waited += 50
  ) {
    await sleep(50);
  }
  await sleep(DOUBLE_PRESS_MS);
  card.inert = false;
  /** @type {HTMLElement} */ (card.querySelector("[autofocus], [type=range]") ?? card).focus({
    preventScroll: true,
  });
}

/**
 * A blank line starts a paragraph, `# ` a heading, and `**` sets bold.
 * @param {string} text
 */
function paragraphs(text) {
  const blocks = text.split(/\r?\n\s*\n/).filter((block) => block.trim());
  return blocks.map((block) => {
    const isHeading = block.trim().startsWith("# ");
    return make(isHeading ? "h1" : "p", { dir: "auto" }, ...withBold(block.trim().slice(isHeading ? 2 : 0)));
  });
}

/**
 * It is named by its place, since the name of a field, such as `focus`, becomes a property of its form.
 * @param {Question} question
 * @param {number} place
 */
function field({ text, choices, range, required }, place) {
  const [name, ariaLabel] = [`reply${place}`, text.replaceAll("**", "")];
  /** @type {HTMLElement[]} */
  let inputs = choices.map((value) =>
    make("label", {}, make("input", { type: "radio", name, value, required }), ...withBold(value)),
  );
  if (range) {
    const [min, max] = range.map(String);
    inputs = [make("input", { type: "number", step: "any", name, min, max, required, ariaLabel })];
  } else if (choices.length === 0) {
    inputs = [make("textarea", { name, required, rows: 2, maxLength: LONGEST_REPLY, ariaLabel })];
  }
  return make("fieldset", { dir: "auto" }, make("legend", {}, ...withBold(text)), ...inputs);
}

export class Screens {
  /** Runs as a screen is left. Browsers allow sound and full screen only at such a moment. */
  onLeave = () => {};
  /** Runs when a wait for the server gets long. */
  onDelay = () => void this.show("notice", this.text("waiting"));
  #isHalted = false;

  /** @param {Record<string, string>} texts */
  constructor(texts) {
    this.texts = texts;
  }

  /**
   * @param {string} name
   * @param {Record<string, string | number>} values For the text's `{places}`.
   */
  text(name, values = {}) {
    const text = this.texts[name] ?? this.texts.error;
    return text.replace(/\{(\w+)\}/g, (place, key) => String(values[key] ?? place));
  }

  /**
   * @param {"screen" | "notice" | "small"} layer
   * @param {string} text
   * @param {Node[]} content
   * @param {HTMLElement[]} actions
   */
  show(layer, text, content = [], actions = []) {
    const card = make("form", { className: "card", tabIndex: -1 }, ...paragraphs(text), ...content);
    if (actions.length > 0) card.append(make("div", { className: "actions" }, ...actions));
    part(layer).replaceChildren(card);
    part(layer).hidden = false;
    part(layer).scrollTop = 0;
    if (layer === "screen") arm(card);
    return card;
  }

  /** Leaves the present notice up for good: nothing that is awaited through `patiently` arrives any more. */
  halt() {
    this.#isHalted = true;
  }

  /**
   * @template T
   * @param {Promise<T>} awaited Something that needs the server.
   */
  async patiently(awaited) {
    const timer = setTimeout(() => this.#isHalted || this.onDelay(), PATIENCE_MS);
    const result = await awaited.finally(() => clearTimeout(timer));
    if (this.#isHalted) await new Promise(() => {});
    const wasLong = !part("notice").hidden;
    part("notice").hidden = true;
    if (wasLong) await sleep(RECOVERY_MS);
    return result;
  }

  /**
   * @param {string} name
   * @param {() => void} onclick
   */
  button(name, onclick) {
    return make("button", { type: "button", onclick }, this.text(name));
  }

  /**
   * Waits for a button, and says whether it was the first. Space presses a lone one, but makes no choice for anybody.
   * @param {string} text
   * @param {{ content?: Node[], yes?: string, no?: string }} options
   * @returns {Promise<boolean>}
   */
  read(text, { content = [], yes = "continue", no } = {}) {
    return new Promise((resolve) => {
      const listening = new AbortController();
      const leave = (/** @type {boolean} */ isYes) => {
        listening.abort();
        part("screen").hidden = true;
        if (isYes) this.onLeave();
        resolve(isYes);
      };
      const first = this.button(yes, () => leave(true));
      if (no) return void this.show("screen", text, content, [first, this.button(no, () => leave(false))]);
      first.append(make("kbd", {}, this.text("space")));
      const card = this.show("screen", text, content, [first]);
      const onKey = (/** @type {KeyboardEvent} */ event) => {
        if (event.key !== " " || event.target instanceof HTMLButtonElement || !part("notice").hidden) return;
        event.preventDefault();
        if (!event.repeat && !card.inert) leave(true);
      };
      addEventListener("keydown", onKey, { signal: listening.signal });
    });
  }

  /**
   * @param {string} text
   * @param {HTMLElement[]} fields
   * @returns {Promise<FormData>}
   */
  #fill(text, fields) {
    const form = this.show("screen", text, fields, [make("button", {}, this.text("continue"))]);
    return new Promise((resolve) => {
      part("screen").onsubmit = (event) => {
        event.preventDefault();
        part("screen").hidden = true;
        resolve(new FormData(form));
      };
    });
  }

  /** @param {Question[]} questions */
  async ask(questions) {
    const data = await this.#fill(this.text("questions"), questions.map(field));
    return Object.fromEntries(
      questions.map(({ name }, place) => [name, String(data.get(`reply${place}`) ?? "")]),
    );
  }

  /** Agrees by itself where the study has no such text. */
  async askConsent() {
    return !this.texts.consent.trim() || this.read(this.texts.consent, { yes: "agree", no: "decline" });
  }

  /** Without an identifier, only the participant knows whether an unfinished session is theirs. */
  askToResume() {
    return this.read(this.text("resume"), { yes: "resume_yes", no: "resume_no" });
  }

  async askIdentifier() {
    const text = this.text("identifier");
    const box = make("input", {
      name: "participant",
      required: true,
      pattern: ".*\\S.*",
      maxLength: 100,
      autofocus: true,
    });
    box.ariaLabel = text;
    box.autocomplete = "off";
    return String((await this.#fill(text, [box])).get("participant")).trim();
  }

  /**
   * A last screen, with a code and a way back to the recruiting site if there are any.
   * @param {string} text
   * @param {{ code?: string | null, url?: string | null } | null} completion
   */
  async end(text, completion = null) {
    const { code, url } = completion ?? {};
    const content = code ? [...paragraphs(this.text("code")), make("p", { className: "code" }, code)] : [];
    if (url) {
      await this.read(text, { content, yes: "return" });
      location.assign(url);
    }
    this.show("screen", text, content);
  }
}
