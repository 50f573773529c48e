// The layers of a participant's page, and its colours.

import { make, part } from "./dom.js";

/** Below this grey level, white text is easier to read than black. */
const DARK = 118;

/** @param {{ language: string, background: number, texts: Record<string, string> }} study */
export function buildFrame({ language, background, texts }) {
  const root = document.documentElement;
  document.title = texts.title;
  root.lang = language;
  root.style.setProperty("--background", `rgb(${background} ${background} ${background})`);
  root.style.setProperty("--ink", background < DARK ? "#fff" : "#000");
  const cover = (/** @type {string} */ id, /** @type {string | null} */ role = null) =>
    make("div", { id, role, className: "cover", hidden: true });
  part("loading")?.remove();
  document.body.append(
    make(
      "main",
      { id: "stage" },
      make("p", { id: "question", dir: "auto" }),
      make("div", { id: "images" }),
      make("div", { id: "options" }),
      make("p", { id: "ends" }),
      make("p", { id: "feedback", dir: "auto", role: "status" }),
    ),
    cover("screen"),
    cover("notice", "alert"),
    cover("small", "alert"),
    make("progress", { id: "progress", value: 0, hidden: true }),
  );
}
