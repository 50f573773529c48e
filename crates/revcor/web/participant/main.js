// The participant's page. It has no noise code, and never knows an answer before it is given.

import { part } from "../common/dom.js";
import { anotherTab, enter } from "./entry.js";
import { Outbox } from "./outbox.js";
import { Screens } from "./screens.js";
import { Refusal, Server } from "./server.js";
import { Shelf } from "./shelf.js";
import { Sitting } from "./sitting.js";
import { Stage } from "./stage.js";

/** @import { Study } from "./types.js" */

/** Below this grey level, white text is easier to read than black. */
const DARK = 118;

/** @param {Study} study */
function dress({ language, background, is_preview, texts }) {
  const root = document.documentElement;
  document.title = texts.title;
  root.lang = language;
  root.style.setProperty("--background", `rgb(${background} ${background} ${background})`);
  root.style.setProperty("--ink", background < DARK ? "#fff" : "#000");
  Object.assign(part("banner"), { hidden: !is_preview, textContent: texts.preview });
}

/** @type {Study} */
const study = await new Server().json("study");
const screens = new Screens(study.texts);
/** @type {Sitting | undefined} */
let sitting;
dress(study);
// A new link that differs only after the # would not load the page again.
addEventListener("hashchange", () => location.reload());

try {
  // Nobody should consent and join only to learn that their screen is too small.
  const stage = new Stage(study, screens);
  stage.watch(true);
  await stage.fitted();
  stage.watch(false);

  const shelf = study.is_preview ? new Shelf() : await Shelf.open();
  const entered = await enter(study, shelf, screens);
  if (entered) {
    const owner = `${study.id} ${entered.brief.participant}`;
    sitting = new Sitting(study, entered.brief, {
      outbox: new Outbox(entered.server, shelf, owner),
      screens,
      stage,
    });
    anotherTab(owner).then(() => sitting?.stop("another_tab"));
    await sitting.run();
  } else {
    await screens.end(screens.text("declined"), { url: study.declined_url });
  }
} catch (error) {
  const name = error instanceof Refusal ? error.message : "error";
  if (sitting) sitting.stop(name);
  else screens.show("notice", screens.text(name));
  if (!(error instanceof Refusal)) throw error;
}
