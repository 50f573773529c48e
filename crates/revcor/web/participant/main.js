// The participant's page. It has no noise code, and never knows an answer before it is given.

import { make } from "../common/dom.js";
import { buildFrame } from "../common/frame.js";
import { namedIn, withParticipant } from "../common/link.js";
import { Screens } from "../common/screens.js";
import { Stage } from "../common/stage.js";
import { anotherTab } from "../common/storage.js";
import { enter, forgetUnnamed } from "./entry.js";
import { Outbox } from "./outbox.js";
import { Refusal, Server } from "./server.js";
import { Shelf } from "./shelf.js";
import { Sitting } from "./sitting.js";
import { calibrate } from "./viewing.js";

/** @import { Study } from "./types.js" */

/** @type {Study} */
const study = await new Server().json("study");
const screens = new Screens(study.texts);
/** @type {Sitting | undefined} */
let sitting;
buildFrame(study);
if (study.is_preview) document.body.append(make("p", { id: "banner" }, study.texts.preview));
// A new link that differs only after the # would not load the page again.
addEventListener("hashchange", () => location.reload());

try {
  const stage = new Stage(study, screens);
  const size = study.viewing && (await calibrate(study.viewing, study.zoom, screens));
  if (size) stage.fixedZoom = size.zoom;
  await stage.tryOut(study.sample.question, study.sample.options);

  const shelf = study.is_preview ? new Shelf() : await Shelf.open();
  const entered = await enter(study, shelf, screens);
  if (entered) {
    const owner = `${study.id} ${entered.brief.participant}`;
    sitting = new Sitting(study, entered.brief, {
      outbox: new Outbox(entered.server, shelf, owner),
      screens,
      stage,
      size,
    });
    anotherTab(owner).then(() => sitting?.stop("another_tab"));
    await sitting.run(() => forgetUnnamed(study, shelf, entered.server));
  } else {
    const named = namedIn(new URLSearchParams(location.search), study.parameters);
    await screens.end(screens.text("declined"), { url: withParticipant(study.declined_url, named) });
  }
} catch (error) {
  const name = error instanceof Refusal ? error.message : "error";
  if (sitting) sitting.stop(name);
  else screens.show("notice", screens.text(name));
  if (!(error instanceof Refusal)) throw error;
}
