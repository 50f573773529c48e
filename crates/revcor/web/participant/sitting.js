// One visit of a participant who has joined: from the instructions to the last screen.

import { part, save, sleep } from "../common/dom.js";
import { allowSound, beep, flash } from "./feedback.js";
import { Pictures, decode } from "./pictures.js";
import { goFullscreen } from "./stage.js";
import { present } from "./trial.js";
import { calibrate } from "./viewing.js";

/** @import { Outbox } from "./outbox.js" */
/** @import { Screens } from "./screens.js" */
/** @import { Stage } from "./stage.js" */
/** @import { Brief, Question, State, Study, Trial } from "./types.js" */

/** Time to look back at the middle after a screen of text. */
const SETTLING_MS = 500;

export class Sitting {
  /** @type {number | null} */
  #pixelsPerCm = null;
  /** When the fixation before the next stimulus ends. */
  #readyAt = 0;

  /**
   * @param {Study} study
   * @param {Brief} brief
   * @param {{ outbox: Outbox, screens: Screens, stage: Stage }} tools
   */
  constructor(study, brief, { outbox, screens, stage }) {
    this.study = study;
    this.brief = brief;
    this.outbox = outbox;
    this.screens = screens;
    this.stage = stage;
    this.pictures = new Pictures(outbox.server);
    screens.onDelay = () => void this.#notify("waiting", true);
    outbox.addEventListener("change", () => this.pictures.prepare(outbox.trials));
  }

  get #state() {
    return /** @type {State} */ (this.outbox.state);
  }

  async run() {
    const { brief, outbox, screens } = this;
    const unsent = await outbox.shelf.letters(outbox.owner);
    const isOpen = (/** @type {Question} */ { name }) =>
      !unsent?.some(({ replies }) => replies?.[name] !== undefined);
    await screens.patiently(outbox.resume());
    if (this.#state.status !== "failed") await this.#ask(brief.before.filter(isOpen));
    if (this.#state.status === "running") {
      await this.#introduce();
      await this.#runTrials();
    }
    const { status, rest_hours } = this.#state;
    if (status === "resting") return screens.end(screens.text("resting", { hours: Math.ceil(rest_hours) }));
    if (status === "finished") await this.#ask(brief.after.filter(isOpen));
    await screens.patiently(outbox.emptied());
    await screens.end(screens.text(status), this.#state.completion);
  }

  /**
   * Ends the sitting with a notice, which offers whatever the server does not have.
   * @param {string} name
   */
  stop(name) {
    this.screens.halt();
    part("stage").classList.remove("running");
    this.stage.watch(false);
    this.#notify(name, name !== "another_tab");
  }

  /**
   * @param {string} name
   * @param {boolean} mayOffer
   */
  #notify(name, mayOffer) {
    const { study, brief, outbox, screens } = this;
    if (!mayOffer || study.is_preview || outbox.letters.length === 0) {
      return screens.show("notice", screens.text(name));
    }
    const download = () => save("revcor-answers.json", outbox.file(study.id, brief.participant));
    const text = `${screens.text(name)}\n\n${screens.text("unsent")}`;
    return screens.show("notice", text, [], [screens.button("download", download)]);
  }

  /** @param {Question[]} questions */
  async #ask(questions) {
    if (questions.length > 0) await this.outbox.post({ replies: await this.screens.ask(questions) });
  }

  async #introduce() {
    const { study, brief, outbox, screens, stage } = this;
    screens.onLeave = () => {
      if (outbox.trials.some(({ feedback }) => feedback === "beeps")) allowSound();
      if (study.fullscreen) goFullscreen();
    };
    if (study.has_mark) stage.blank = await screens.patiently(decode(outbox.server, "blank"));
    if (study.viewing) {
      const { zoom, pixels_per_cm } = await calibrate(study.viewing, study.zoom, screens);
      [stage.fixedZoom, this.#pixelsPerCm] = [zoom, pixels_per_cm];
    }
    stage.furnish(brief.question, brief.options);
    const welcome = this.#state.answered > 0 ? screens.text("welcome_back") : "";
    await this.#pause(`${welcome}\n\n${brief.instructions}`);
  }

  /** @param {string} text */
  async #pause(text) {
    await this.screens.read(text);
    this.#readyAt = performance.now() + Math.max(SETTLING_MS, this.study.fixation_ms);
  }

  async #runTrials() {
    const { outbox, screens, stage } = this;
    const progress = /** @type {HTMLProgressElement} */ (part("progress"));
    part("stage").classList.add("running");
    stage.watch(true);
    // Someone who has just come back needs no break.
    let paused = this.#state.answered > 0 ? outbox.trials[0]?.trial : 0;
    for (;;) {
      stage.fixate();
      await screens.patiently(
        outbox.until(() => outbox.trials.length > 0 || this.#state.status !== "running"),
      );
      const [trial] = outbox.trials;
      if (!trial) break;
      const { total } = this.#state;
      Object.assign(progress, { hidden: false, value: (trial.trial - 1) / total });
      if (trial.pause && (trial.trial !== paused || trial.pause === "practice_over")) {
        // The participant may walk away now.
        if (trial.pause === "sitting_over") await screens.patiently(outbox.emptied());
        await this.#pause(screens.text(trial.pause, { done: trial.trial - 1, total }));
        paused = trial.trial;
      }
      await this.#runTrial(trial);
    }
    progress.hidden = true;
    part("stage").classList.remove("running");
    stage.watch(false);
    screens.onLeave = () => {};
  }

  /** @param {Trial} trial */
  async #runTrial(trial) {
    const { study, outbox, screens, stage } = this;
    const images = await screens.patiently(this.pictures.of(trial));
    if (!images) {
      outbox.send();
      return sleep(SETTLING_MS);
    }
    if (!stage.fits) await stage.fitted().then(() => sleep(SETTLING_MS));
    if (this.#readyAt > performance.now()) await sleep(this.#readyAt - performance.now());
    const measures = await present(stage, trial.trial, images, study.duration_ms);
    this.#readyAt = performance.now() + study.fixation_ms;
    const when = { unix_s: Math.round(Date.now() / 1000), pixels_per_cm: this.#pixelsPerCm };
    const isSafe = await outbox.post({
      answer: { trial: trial.trial, tag: trial.tag, ...measures, ...when },
    });
    images.close();
    if (isSafe && trial.feedback === "none") return;

    // Only the server knows the right answer.
    await screens.patiently(outbox.until(() => outbox.receipts.has(trial.trial)));
    const correct = outbox.receipts.get(trial.trial)?.correct ?? null;
    if (correct === null) return;
    await (trial.feedback === "beeps" ? beep(correct) : flash(screens.text(correct ? "right" : "wrong")));
    this.#readyAt = Math.max(this.#readyAt, performance.now() + study.fixation_ms);
  }
}
