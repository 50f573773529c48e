// Makes sizes right in degrees. Images are only ever enlarged by whole factors, so the distance does the rest.

import { make } from "../common/dom.js";
import { pixelRatio } from "../common/ratio.js";

/** @import { Screens } from "../common/screens.js" */
/** @import { Viewing } from "./types.js" */

/** The width of a bank card (ISO/IEC 7810 ID-1). */
const CARD_CM = 8.56;

/**
 * The display's pixels in a centimetre.
 * @param {Screens} screens
 */
async function measure(screens) {
  const card = make("div", { className: "bank-card" });
  const text = screens.text("card");
  const slider = make("input", { type: "range", min: "150", max: "800", ariaLabel: text });
  slider.value = "324";
  const resize = () => (card.style.width = `${slider.value}px`);
  slider.addEventListener("input", resize);
  resize();
  await screens.read(text, { content: [slider, card] });
  return Math.round((100 * Number(slider.value) * pixelRatio()) / CARD_CM) / 100;
}

/**
 * @param {Viewing} viewing
 * @param {number | null} fixedZoom
 * @param {Screens} screens
 */
export async function calibrate({ pixels_per_degree, distance_cm, pixels_per_cm }, fixedZoom, screens) {
  const density = pixels_per_cm ?? (await measure(screens));
  const cmPerZoom = pixels_per_degree / (density * Math.tan(Math.PI / 180));
  const zoom = fixedZoom ?? Math.max(1, Math.round(distance_cm / cmPerZoom));
  return { zoom, pixels_per_cm: density, distance_cm: Math.round(zoom * cmPerZoom) };
}
