// Fingers, small screens, and presses that were meant for the screen before.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "./support/browser.js";
import { next, press, takePart, visit } from "./support/participant.js";
import { serve, start, trials } from "./support/served.js";

const PHONE = { viewport: { width: 390, height: 664 }, deviceScaleFactor: 3, hasTouch: true, isMobile: true };

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

// Makes the next screens one large button, so that a stray click cannot miss.
const enlargeButtons = (page) =>
  page.evaluate(() => document.styleSheets[0].insertRule("#screen button { position: fixed; inset: 0 }"));

async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

describe("on a phone", { concurrency: 3 }, () => {
  test("a tap of 80 to 200 ms answers its trial, and nothing after it", async (t) => {
    const { lab, server } = await start(t, 'break_every = 1\nquestion = [{ name = "age", text = "Age?" }]');
    const page = await visit(t, browser, `${server.url}?participant=p`, PHONE);
    const session = await page.context().newCDPSession(page);
    await next(page);
    await enlargeButtons(page);
    for (const [answered, duration] of [80, 120, 160, 200].entries()) {
      await press(page, "Continue");
      await next(page, answered);
      const touchPoints = [await middleOf(page.locator("canvas").first())];
      await session.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
      await sleep(duration);
      await session.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
      await sleep(300);
      assert.match((await next(page, answered + 1)).text, answered < 3 ? /Take a break/ : /Age\?/);
    }
    assert.deepEqual(
      trials(lab).map(({ input }) => input),
      Array(4).fill("touch"),
    );
  });

  test("a second Space or click acts neither on the next screen nor on the next trial", async (t) => {
    const { lab, server } = await start(t, "");
    await server.kill();
    lab.edit("s", "[task]", "[task]\npractice = 2");
    const page = await visit(t, browser, `${(await serve(t, lab)).url}?participant=p`);
    await next(page);
    // Both presses are timed in the page, so that a busy machine cannot stretch the gap.
    const twice = (kind, selector, gap) =>
      page.evaluate(
        async ([kind, selector, gap]) => {
          const event = () =>
            kind === "keydown"
              ? new KeyboardEvent(kind, { key: " ", bubbles: true })
              : new PointerEvent(kind, { pointerType: "mouse" });
          document.querySelector(selector).dispatchEvent(event());
          await new Promise((resolve) => setTimeout(resolve, gap));
          document.querySelector(selector).dispatchEvent(event());
        },
        [kind, selector, gap],
      );
    await twice("keydown", "body", 200);
    assert.match((await next(page)).text, /for practice/);
    await page.keyboard.press("Space");
    await next(page);
    await twice("pointerdown", "#images button", 300);
    assert.equal((await next(page, 1)).trial, 2);
  });

  test("images are never tiny, keep their size when it is turned, and a pinch is named", async (t) => {
    const { server } = await start(t, "", "two-image s --size 192x192 --trials 3");
    const page = await visit(t, browser, `${server.url}?participant=p`, PHONE);
    await takePart(page, { until: 1 });
    const width = async () => (await next(page, 1)).places[0][2] / 3;
    assert.equal(await width(), 128);
    await page.setViewportSize({ width: 664, height: 390 });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    assert.equal(await width(), 128);
    await page.setViewportSize({ width: 664, height: 200 });
    await page.getByText("too small").waitFor();
    await page.setViewportSize(PHONE.viewport);
    const session = await page.context().newCDPSession(page);
    await session.send("Emulation.setPageScaleFactor", { pageScaleFactor: 2 });
    await page.getByText("pinch with two fingers").waitFor();
  });

  test("the question and the answers must fit before anybody consents", async (t) => {
    const run = `text = { consent = "Take part?", prompt = "${"Which of these is the one? ".repeat(12)}" }`;
    const { server } = await start(t, run);
    const page = await visit(t, browser, `${server.url}?participant=p`, {
      ...PHONE,
      viewport: { width: 390, height: 250 },
    });
    await page.getByText("too small").waitFor();
    assert.equal(await page.getByText("Take part?").count(), 0);
  });

  test("the points of a scale are one row of equal buttons", async (t) => {
    const kind = "two-image s --size 64x64 --trials 2 --format rating";
    const { server } = await start(t, 'labels = ["not at all trustworthy", "extremely trustworthy"]', kind);
    const page = await visit(t, browser, `${server.url}?participant=p`, PHONE);
    await press(page, "Continue");
    await next(page);
    const boxes = await Promise.all(
      (await page.locator("#options button").all()).map((one) => one.boundingBox()),
    );
    assert.ok(boxes.length > 4 && boxes[0].x >= 0 && boxes.at(-1).x + boxes.at(-1).width <= 390);
    assert.equal(
      new Set(boxes.map(({ y, width, height }) => [y, width, height].map(Math.round).join())).size,
      1,
    );
    await page.getByText("extremely trustworthy").waitFor();
  });
});
