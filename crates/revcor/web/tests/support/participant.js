// A scripted participant, who sees the screen and uses the keyboard.

import assert from "node:assert/strict";
import { PNG } from "pngjs";

// Opens a page in a browser of its own. Any error in it, or breach of its content policy, fails the test.
export async function visit(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: { width: 420, height: 420 }, ...options });
  context.setDefaultTimeout(45_000);
  const errors = [];
  context.on("weberror", (error) => errors.push(error.error().stack));
  context.on("console", (line) => /Content.Security.Policy/.test(line.text()) && errors.push(line.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  const page = await context.newPage();
  if (url) await page.goto(url);
  return page;
}

// Waits for a screen of text, or for a trial after `answered`. Says where the trial's images are, in the display's pixels.
export function next(page, answered = 0) {
  const wait = (answered) =>
    new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error(`The page stays at: ${document.body.innerText}`)), 120_000);
      const look = () => {
        const [screen, trial] = [
          document.querySelector("#screen"),
          document.querySelector("#stage")?.dataset.trial,
        ];
        if (!screen || (screen.hidden ? !(trial > answered) : screen.firstChild.inert)) return;
        watcher.disconnect();
        if (!screen.hidden)
          return resolve({ text: screen.innerText, isLast: !screen.querySelector("button") });
        const places = [...document.querySelectorAll("canvas")].map((canvas) => {
          const { x, y, width, height } = canvas.getBoundingClientRect();
          return [x, y, width, height].map((length) => Math.round(length * devicePixelRatio));
        });
        const offers = [...document.querySelectorAll("#stage button")].map((button) => ({
          label: button.ariaLabel,
          key: button.querySelector("kbd")?.textContent ?? button.ariaLabel,
        }));
        resolve({ trial: Number(trial), places, offers });
      };
      const watcher = new MutationObserver(look);
      watcher.observe(document.body, { subtree: true, attributes: true, childList: true });
      look();
    });
  return page.evaluate(wait, answered);
}

const sessions = new WeakMap();

// What the display shows, pixel for pixel.
export async function screenshot(page) {
  if (!sessions.has(page)) sessions.set(page, await page.context().newCDPSession(page));
  const { data } = await sessions.get(page).send("Page.captureScreenshot", { optimizeForSpeed: true });
  return PNG.sync.read(Buffer.from(data, "base64"));
}

export function crop(picture, [x, y, width, height]) {
  const part = new PNG({ width, height });
  PNG.bitblt(picture, part, x, y, width, height);
  return part;
}

const contrasts = (rgba) => Array.from({ length: rgba.length / 4 }, (_, pixel) => rgba[4 * pixel] / 128 - 1);

// Two ways to see a trial's images. A screenshot costs several times more, and pixels.test.js shows that they agree.
export async function seeScreen(page, places) {
  const picture = await screenshot(page);
  return places.map((place) => contrasts(crop(picture, place).data));
}

export async function seeCanvases(page) {
  const read = () =>
    [...document.querySelectorAll("canvas")].map((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return btoa(data.reduce((text, byte) => text + String.fromCharCode(byte), ""));
    });
  return (await page.evaluate(read)).map((bytes) => contrasts(Buffer.from(bytes, "base64")));
}

const KEYS = { "↑": "ArrowUp", "↓": "ArrowDown" };

// Goes on to the last screen, or until trial `until` has its answer. `decide` gives an answer's label or its place.
export async function takePart(page, { decide, see, until = Infinity } = {}) {
  const [texts, given] = [[], new Map()];
  for (let answered = 0; answered < until;) {
    const { text, isLast, trial, places, offers } = await next(page, answered);
    if (trial) {
      const choice = decide ? decide(await see?.(page, places), trial) : Math.floor(trial / 3) % 2;
      const { key } = offers.find(({ label }) => label === choice) ?? offers[choice];
      await page.keyboard.press(KEYS[key] ?? key);
      given.set((answered = trial), choice);
    } else {
      texts.push(text);
      if (!isLast) await page.keyboard.press("Space");
      else if (text.includes("Close the page now")) await page.reload();
      else break;
    }
  }
  return { texts, given };
}

// Presses a button of a screen, once that takes input.
export async function press(page, name) {
  await page.locator("#screen .card:not([inert])").getByRole("button", { name }).click();
}

// Fills a field of a screen, likewise.
export const fill = (page, label, text) =>
  page.locator("#screen .card:not([inert])").getByLabel(label).fill(text);

// The text of the file that a button saves.
export async function download(page, label) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByText(label).click()]);
  return (await (await file.createReadStream()).toArray()).join("");
}
