// Lays out the images so that each of their pixels covers a whole number of the display's.

import { make, part } from "../common/dom.js";

/** @import { Screens } from "./screens.js" */
/** @import { Option, Study } from "./types.js" */

/** The progress bar's height, above and below. */
const MARGIN = 8;

/**
 * @param {Option} option
 * @param {boolean} isUnderImage
 */
function caption({ label, note, key }, isUnderImage) {
  const arrows = { arrowleft: "←", arrowright: "→", arrowup: "↑", arrowdown: "↓" };
  const cap = key && make("kbd", {}, arrows[/** @type {keyof arrows} */ (key)] ?? key);
  const caps = cap && (key !== label || isUnderImage) ? [cap] : [];
  return note ? [...caps, make("small", { dir: "auto" }, note)] : caps;
}

export class Stage extends EventTarget {
  zoom = 1;
  fits = false;
  /** @type {{ option: Option, button: HTMLElement }[]} */
  choices = [];
  /** @type {ImageBitmap | undefined} What stands in each image's place between trials. */
  blank;
  /** @type {HTMLCanvasElement[]} */
  #canvases = [];
  /** @type {ImageBitmap | undefined} */
  #shown;
  #isWatched = false;

  /**
   * @param {Study} study
   * @param {Screens} screens
   */
  constructor(study, screens) {
    super();
    this.study = study;
    this.screens = screens;
    this.fixedZoom = study.zoom;
    part("stage").classList.toggle("timed", study.duration_ms !== null);
    this.furnish("", []);
    visualViewport?.addEventListener("resize", () => this.layOut());
    this.#followRatio();
  }

  /** Moving the window to another display changes the ratio without resizing anything. */
  #followRatio() {
    matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
      "change",
      () => {
        this.layOut();
        this.#followRatio();
      },
      { once: true },
    );
  }

  /**
   * @param {string} question
   * @param {Option[]} options
   */
  furnish(question, options) {
    this.#canvases = Array.from({ length: this.study.images }, () => make("canvas"));
    const isAmongImages = this.study.images > 1 && options.length > 0;
    this.choices = options.map((option, place) => {
      const face = isAmongImages ? this.#canvases[place] : make("span", { dir: "auto" }, option.label);
      return {
        option,
        button: make("button", { ariaLabel: option.label }, face, ...caption(option, isAmongImages)),
      };
    });
    const buttons = this.choices.map(({ button }) => button);
    const frames = isAmongImages ? buttons : this.#canvases.map((canvas) => make("div", {}, canvas));
    part("question").textContent = question;
    part("images").replaceChildren(...frames);
    part("options").replaceChildren(...(isAmongImages ? [] : buttons));
    part("options").hidden = isAmongImages;
    this.layOut();
  }

  /**
   * Says by how much the window is too small, in the display's pixels.
   * @param {number} zoom
   * @param {number} columns
   */
  #arrange(zoom, columns) {
    const [width, height] = this.study.size.map((length) => length * zoom);
    for (const canvas of this.#canvases) {
      Object.assign(canvas, { width, height });
      canvas.style.width = `${width / devicePixelRatio}px`;
      canvas.style.height = `${height / devicePixelRatio}px`;
      canvas.style.left = canvas.style.top = "0";
    }
    part("images").style.gridTemplateColumns = `repeat(${columns}, auto)`;
    part("stage").style.setProperty("--images-height", `${part("images").offsetHeight}px`);
    const box = part("stage").getBoundingClientRect();
    const lacking = [box.width - innerWidth, box.height + MARGIN - innerHeight];
    return lacking.map((length) => Math.max(0, Math.ceil(length * devicePixelRatio)));
  }

  layOut() {
    const count = this.study.images;
    const usual = count <= 3 ? count : Math.ceil(Math.sqrt((4 * count) / 3 - 2));
    const others = count <= 3 ? [] : Array.from({ length: count }, (_, index) => index + 1);
    const grids = [usual, ...others].filter((columns) => count % columns === 0);
    // Without a fixed zoom, an image is about as large on a dense display as on an ordinary one.
    this.zoom = this.fixedZoom ?? Math.max(1, Math.floor(devicePixelRatio + 0.01));
    const isRoomy = () => grids.some((columns) => !this.#arrange(this.zoom, columns).some(Boolean));
    while (!(this.fits = isRoomy()) && !this.fixedZoom && this.zoom > 1) this.zoom -= 1;
    // Pinching enlarges by fractions.
    this.fits &&= Math.abs((visualViewport?.scale ?? 1) - 1) < 0.01;
    if (this.fits) this.#snap();
    this.draw(this.#shown);
    this.#tell(this.fits ? [] : this.#arrange(this.zoom, grids[0]));
    this.dispatchEvent(new Event("change"));
  }

  /** Centring may leave an edge between two pixels, and then rounding adds or drops a row. */
  #snap() {
    const nudge = (/** @type {number} */ edge) =>
      Math.round(edge * devicePixelRatio) / devicePixelRatio - edge;
    for (const canvas of this.#canvases) {
      const { left, top } = canvas.getBoundingClientRect();
      canvas.style.left = `${nudge(left)}px`;
      canvas.style.top = `${nudge(top)}px`;
    }
    const [first] = this.#canvases;
    const below = (first.parentElement?.offsetHeight ?? 0) - first.offsetHeight;
    part("images").style.setProperty("--caption", `${below}px`);
  }

  /** @param {number[]} lacking */
  #tell(lacking) {
    part("small").hidden = true;
    if (this.fits || !this.#isWatched) return;
    const has = [innerWidth, innerHeight].map((length) => Math.round(length * devicePixelRatio));
    const needs = has.map((length, axis) => length + lacking[axis]);
    const text = this.screens.text("too_small", { has: has.join(" × "), needs: needs.join(" × ") });
    const canGrow = document.fullscreenEnabled && !document.fullscreenElement;
    this.screens.show("small", text, [], canGrow ? [this.screens.button("fullscreen", goFullscreen)] : []);
  }

  /**
   * While it is watched, a window that is too small is told so.
   * @param {boolean} isWatched
   */
  watch(isWatched) {
    this.#isWatched = isWatched;
    this.layOut();
  }

  async fitted() {
    while (!this.fits)
      await new Promise((resolve) => this.addEventListener("change", resolve, { once: true }));
  }

  /** @param {ImageBitmap} [images] One below the other. Without them, the stage is cleared. */
  draw(images) {
    this.#shown = images;
    const [source, [width, height]] = [images ?? this.blank, this.study.size];
    this.#canvases.forEach((canvas, place) => {
      const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
      context.imageSmoothingEnabled = false;
      context.clearRect(0, 0, canvas.width, canvas.height);
      if (source)
        context.drawImage(source, 0, place * height, width, height, 0, 0, canvas.width, canvas.height);
    });
    if (images) part("images").classList.remove("crossed");
  }

  fixate() {
    part("images").classList.toggle("crossed", !this.study.has_mark && this.study.fixation_ms > 0);
  }
}

export function goFullscreen() {
  // A refusal leaves the window as it is, which is checked anyway.
  document.documentElement.requestFullscreen?.().catch(() => {});
}
