// The screens around the trials: texts, questions and notices.

import { make, part, sleep } from "../common/dom.js";

/** @import { Question } from "./types.js" */

const LONGEST_REPLY = 2000;
/** A wait that is longer than this is explained. */
const PATIENCE_MS = 2000;
/** Time to look back at the middle after such a wait. */
const RECOVERY_MS = 1000;

/**
 * A blank line starts a paragraph, `# ` a heading, and `**` sets bold.
 * @param {string} text
 */
function paragraphs(text) {
  const blocks = text.split(/\r?\n\s*\n/).filter((block) => block.trim());
  return blocks.map((block) => {
    const isHeading = block.trim().startsWith("# ");
    const runs = block
      .trim()
      .slice(isHeading ? 2 : 0)
      .split("**");
    const nodes = runs.map((run, index) => (index % 2 ? make("strong", {}, run) : run));
    return make(isHeading ? "h1" : "p", { dir: "auto" }, ...nodes);
  });
}

/** @param {Question} question */
function field({ name, text, choices, range, required }) {
  /** @type {HTMLElement[]} */
  let inputs = choices.map((value) =>
    make("label", {}, make("input", { type: "radio", name, value, required }), value),
  );
  if (range) {
    const [min, max] = range.map(String);
    inputs = [make("input", { type: "number", step: "any", name, min, max, required, ariaLabel: text })];
  } else if (choices.length === 0) {
    inputs = [make("textarea", { name, required, rows: 2, maxLength: LONGEST_REPLY, ariaLabel: text })];
  }
  return make("fieldset", { dir: "auto" }, make("legend", {}, text), ...inputs);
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
    if (layer === "screen") card.focus({ preventScroll: true });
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
   * Waits for Space or a button, and says whether it was Space or the first button.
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
      first.append(make("kbd", {}, this.text("space")));
      this.show("screen", text, content, no ? [first, this.button(no, () => leave(false))] : [first]);
      const onKey = (/** @type {KeyboardEvent} */ event) => {
        if (event.key !== " " || event.target instanceof HTMLButtonElement || !part("notice").hidden) return;
        event.preventDefault();
        if (!event.repeat) leave(true);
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
    return Object.fromEntries(questions.map(({ name }) => [name, String(data.get(name) ?? "")]));
  }

  async askIdentifier() {
    const text = this.text("identifier");
    const box = make("input", {
      name: "participant",
      required: true,
      pattern: ".*\\S.*",
      maxLength: 100,
    });
    box.ariaLabel = text;
    box.autocomplete = "off";
    const filled = this.#fill(text, [box]);
    box.focus();
    return String((await filled).get("participant")).trim();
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
