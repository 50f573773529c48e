// The participant's main path and exact pixels, in Safari's engine.

import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { describe, test } from "node:test";
import { PNG } from "pngjs";
import { start, trials } from "./support/served.js";
import { lacksWebKit, launchWebKit } from "./support/webkit.js";

const CARD = "#screen:not([hidden]) .card:not([inert])";

const screen = (page, text) =>
  page.until((card, text) => document.querySelector(card)?.innerText.includes(text), CARD, text);
const trial = (page, number) =>
  page.until((number) => document.querySelector("#stage")?.dataset.trial === String(number), number);

function exported(lab) {
  lab.run("export s --to images --out shown");
  const names = readdirSync(lab.path("shown"), { recursive: true }).filter((name) => name.endsWith(".png"));
  return names.sort().map((name) => PNG.sync.read(readFileSync(lab.path(`shown/${name}`))));
}

// Looks everywhere, so as not to rely on the page's own account of where its pixels are.
function shows(picture, image, zoom) {
  const [seen, wanted] = [picture, image].map(({ data }) => new Uint32Array(Uint8Array.from(data).buffer));
  const [width, height] = [image.width * zoom, image.height * zoom];
  const isAt = (left, top) => {
    for (let y = 0; y < height; y++)
      for (let x = 0; x < width; x++) {
        const pixel = Math.floor(y / zoom) * image.width + Math.floor(x / zoom);
        if (seen[(top + y) * picture.width + left + x] !== wanted[pixel]) return false;
      }
    return true;
  };
  for (let top = 0; top + height <= picture.height; top++)
    for (let left = 0; left + width <= picture.width; left++) if (isAt(left, top)) return true;
  return false;
}

describe("WebKit", { skip: lacksWebKit }, () => {
  test("from consent through questions, keys, clicks and a reload to the code", async (t) => {
    const page = await launchWebKit(t);
    t.diagnostic(`WebKitGTK ${page.version}`);
    const { lab, server } = await start(
      t,
      `text = { consent = "May we?" }
      recruitment = { completion_code = "C42" }
      question = [{ name = "hand", text = "Hand?", choices = ["left", "right"], when = "before" }]`,
    );
    await page.goto(`${server.url}?participant=p`);
    await screen(page, "May we?");
    await page.click(`${CARD} button`);
    await page.click(`${CARD} [value=right]`);
    await page.click(`${CARD} button`);
    await screen(page, "You will see");
    page.press("space");
    await trial(page, 1);
    page.press("f");
    await trial(page, 2);
    await page.click("#images button:last-child");
    await trial(page, 3);

    await page.reload();
    await page.click(`${CARD} button`);
    await trial(page, 3);
    page.press("j");
    await trial(page, 4);
    await page.click("#images button:first-child");
    await screen(page, "C42");

    const chosen = trials(lab).map(({ input, response, original_side }) => {
      const isLeft = (response === "1") === (original_side === "left");
      return `${input} ${isLeft ? "left" : "right"}`;
    });
    assert.deepEqual(chosen, ["key left", "mouse right", "key right", "mouse left"]);

    await page.goto(server.experimenter);
    await page.until(() => document.querySelector("#people")?.innerText.includes("4 of 4"));
  });

  // The browser zooms in steps of 1.2. Each trial has a key, and the ratio and the stimulus's zoom that follow.
  const STEPS = {
    1: [
      ["0", 1, 1],
      ["minus", 0.83333, 1],
      ["minus", 0.69444, 1],
      ["0", 1, 1],
      ["plus", 1.2, 1],
      ["plus", 1.44, 1],
    ],
    2: [
      ["0", 2, 2],
      ["minus", 1.6667, 1],
      ["minus", 1.3889, 1],
      ["0", 2, 2],
      ["plus", 2.4, 2],
      ["plus", 2.88, 2],
    ],
  };
  for (const [scale, steps] of Object.entries(STEPS)) {
    test(`screenshots equal the stimuli at any page zoom, at a scale factor of ${scale}`, async (t) => {
      const page = await launchWebKit(t, Number(scale));
      const { lab, server } = await start(t, "", `categories s --size 255x202 --trials ${steps.length + 1}`);
      await page.goto(`${server.url}?participant=p`);
      await page.click(`${CARD} button`);
      const pictures = [];
      for (const [place, [key]] of steps.entries()) {
        await trial(page, place + 1);
        // The zoom changes while the stimulus is shown, so the stage must follow by itself.
        if (place > 0) {
          await page.evaluate(() => {
            window.hasZoomed = false;
            const note = () => requestAnimationFrame(() => (window.hasZoomed = true));
            addEventListener("resize", note, { once: true });
          });
          page.press(`ctrl+${key}`);
          await page.until(() => window.hasZoomed);
        }
        pictures.push(await page.screenshot());
        page.press("f");
      }
      await trial(page, steps.length + 1);
      page.press("f");
      await screen(page, "Thank");

      const stimuli = exported(lab);
      assert.deepEqual(
        steps.filter(([, , zoom], place) => !shows(pictures[place], stimuli[place], zoom)),
        [],
      );
      // A trial records what it began with.
      assert.deepEqual(
        trials(lab).map((row) => [Number(row.pixel_ratio), Number(row.zoom)]),
        [steps[0], ...steps].map(([, ...logged]) => logged),
      );
    });
  }
});
