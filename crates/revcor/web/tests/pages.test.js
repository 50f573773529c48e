// The study around the trials, and the experimenter's page.

import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { launch } from "./support/browser.js";
import { download, fill, next, press, takePart, visit } from "./support/participant.js";
import { serve, start, trials } from "./support/served.js";

const HOSTILE = "<img src=x onerror=alert(1)>";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

describe("the pages", { concurrency: 3 }, () => {
  test("from Prolific through consent, questions, practice and a break, and back", async (t) => {
    const { lab, server } = await start(
      t,
      `break_every = 2
      language = "de"
      text = { consent = "# Einwilligung\\n\\n**Bitte** lesen: <b>", agree = "Ja", decline = "Nein" }
      recruitment = { completion_code = "C42", completion_url = "https://site.test/done?id={participant}" }
      question = [
        { name = "age", text = "Alter?", range = [18, 99], when = "before", required = true },
        { name = "hand", text = "Hand?", choices = ["links", "rechts"], when = "before" },
        { name = "remarks", text = "Sonst?" },
      ]`,
    );
    await server.kill();
    lab.edit("s", "[task]", "[task]\npractice = 2");
    const { url, experimenter } = await serve(t, lab);
    const page = await visit(t, browser, `${url}?PROLIFIC_PID=nobody`);
    await page.getByRole("heading", { name: "Einwilligung" }).waitFor();
    assert.match((await next(page)).text, /Bitte lesen: <b>/);
    await page.getByText("Nein").click();
    await page.getByText("Nothing has been stored").waitFor();

    await page.goto(`${url}?PROLIFIC_PID=${encodeURIComponent(HOSTILE)}&STUDY_ID=s7&tracker=1`);
    await press(page, "Ja");
    await fill(page, "Alter?", "7");
    await page.keyboard.press("Enter");
    await page.getByLabel("Alter?").fill("31");
    await page.getByLabel("rechts").check();
    await page.keyboard.press("Enter");
    const { texts } = await takePart(page, { until: 6 });
    assert.deepEqual(
      texts.map((text) => text.slice(0, 14)),
      ["You will see a", "First, 2 trial", "The practice i", "Take a break i"],
    );
    await fill(page, "Sonst?", HOSTILE);
    assert.doesNotMatch(await page.content(), /C42/);
    await page.getByRole("button", { name: "Continue" }).click();
    await page.getByText("C42").waitFor();
    await page.route("https://site.test/**", (route) => route.fulfill({ body: "Welcome back" }));
    await next(page);
    await page.keyboard.press("Space");
    await page.waitForURL("https://site.test/**");
    assert.equal(new URL(page.url()).searchParams.get("id"), HOSTILE);

    const own = await visit(t, browser, experimenter, { viewport: { width: 1000, height: 800 } });
    await own.getByRole("cell", { name: HOSTILE }).waitFor();
    await own.getByRole("cell", { name: "6 of 6" }).waitFor();
    await own.locator("figure", { hasText: "4 trials." }).waitFor();
    assert.equal(await own.locator("#people tr").count(), 1);
    assert.equal(await own.locator("#people img").count(), 0);
    assert.ok(!own.url().includes("token"));
    const sessions = await download(own, "Sessions and replies");
    assert.match(sessions, /STUDY_ID,age,hand,remarks\n<img.*,finished,6,\d+,\d+,s7,31,rechts,<img.*>\n$/);
    assert.match(await download(own, "download the report"), /^<!DOCTYPE html>/);
  });

  test("an identifier alone opens nothing, and the participant's own link does", async (t) => {
    const { lab, server } = await start(t, "");
    const page = await visit(t, browser, server.url);
    await fill(page, "participant number", " ann ");
    await page.keyboard.press("Enter");
    await takePart(page, { until: 2 });
    await next(page, 2);
    const ownLink = page.url();
    assert.match(ownLink, /\?participant=ann#key=[0-9a-f]{32}$/);

    // The next person at this computer, with only the identifier changed.
    await page.goto(ownLink.replace("ann", "bob"));
    assert.equal((await takePart(page)).given.size, 4);

    const elsewhere = await visit(t, browser, `${server.url}?participant=ann`);
    await elsewhere.getByText("already started under this identifier").waitFor();
    await elsewhere.goto(ownLink);
    await elsewhere.getByText("Welcome back").waitFor();
    assert.deepEqual([...(await takePart(elsewhere)).given.keys()], [3, 4]);
    assert.equal(trials(lab).length, 8);

    const own = await visit(t, browser, server.experimenter.split("#")[0]);
    await own.getByText("with its token").waitFor();
    assert.doesNotMatch(await own.locator("body").innerText(), /ann/);
  });

  test("keys, mouse and touch answer; a held key and a key between trials do not", async (t) => {
    const { lab, server } = await start(t, "", "features s --trials 5");
    const page = await visit(t, browser, `${server.url}?participant=p`, {
      hasTouch: true,
      viewport: { width: 500, height: 500 },
    });
    await next(page);
    await page.getByRole("button", { name: "Continue" }).tap();
    await page.keyboard.down("j");
    await next(page);
    await page.keyboard.down("j");
    await page.keyboard.up("j");
    await page.keyboard.press("Shift+F");
    await next(page, 1);
    await page.getByRole("button", { name: "arch" }).click();
    await next(page, 2);
    await page.evaluate(() => dispatchEvent(new Event("blur")));
    await page.getByRole("button", { name: "bowl" }).tap();
    await next(page, 3);
    await page.getByRole("button", { name: "arch" }).press("Enter");
    await next(page, 4);
    // F's place on a Russian keyboard.
    await page.evaluate(() => dispatchEvent(new KeyboardEvent("keydown", { key: "а", code: "KeyF" })));
    await next(page, 5);
    assert.deepEqual(
      trials(lab).map(({ response, input, lost_focus }) => `${response} ${input} ${lost_focus}`),
      ["bowl key 0", "arch mouse 0", "bowl touch 1", "arch key 0", "bowl key 0"],
    );
  });

  test("a window that is too small is told so, and the images keep their size", async (t) => {
    const { lab, server } = await start(t, "", "two-image s --size 256x256 --trials 2");
    const page = await visit(t, browser, `${server.url}?participant=p`);
    await page.getByText("It has 420 × 420 pixels, and the study needs 528 × 420").waitFor();
    assert.doesNotMatch(lab.run("check s"), /People/);
    await page.setViewportSize({ width: 600, height: 420 });
    await takePart(page, { until: 1 });
    await next(page, 1);
    await page.setViewportSize({ width: 600, height: 250 });
    await page.getByText("too small").waitFor();
    await page.keyboard.press("f");
    assert.deepEqual(
      (await next(page, 1)).places.map((place) => place.slice(2)),
      [
        [256, 256],
        [256, 256],
      ],
    );
    await page.setViewportSize({ width: 600, height: 420 });
    await page.getByText("too small").waitFor({ state: "hidden" });
    assert.equal((await takePart(page)).given.size, 1);
    assert.equal(trials(lab)[1].lost_focus, "1");
  });

  test("a bank card gives the zoom and the distance for sizes in degrees", async (t) => {
    const run = "calibration.card = true\n[display]\npixels_per_degree = 30\ndistance_cm = 60";
    const { lab, server } = await start(t, run);
    const page = await visit(t, browser, `${server.url}?participant=p`);
    await next(page);
    await page.getByRole("slider").fill("428");
    const { texts } = await takePart(page);
    // At 50 pixels a centimetre, 60 pixels are one degree from 68.7 cm.
    assert.match(texts[1], /69 cm/);
    assert.deepEqual([trials(lab)[0].zoom, trials(lab)[0].pixels_per_cm], ["2", "50"]);
  });

  test("the preview stores nothing, on the server or in the browser", async (t) => {
    const { lab, server } = await start(t, "");
    const own = await visit(t, browser, server.experimenter);
    const [page] = await Promise.all([
      own.context().waitForEvent("page"),
      own.getByText("Preview the study").click(),
    ]);
    await page.getByText("Preview: nothing is stored").waitFor();
    assert.equal((await takePart(page)).given.size, 4);
    assert.deepEqual(await page.evaluate(() => indexedDB.databases()), []);
    assert.doesNotMatch(lab.run("check s"), /People/);
  });
});
