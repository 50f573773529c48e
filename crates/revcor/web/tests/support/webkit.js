// WebKitGTK, which has Safari's engine, on a display of its own.
// Playwright drives only its own build, so this speaks WebDriver.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PNG } from "pngjs";

const PATIENCE_MS = 45_000;

const isInstalled = (name) =>
  process.env.PATH.split(path.delimiter).some((folder) => existsSync(path.join(folder, name)));
const missing = ["WebKitWebDriver", "Xvfb", "xdotool"].filter((name) => !isInstalled(name));

// Why WebKit cannot be run, or false.
export const lacksWebKit = missing.length > 0 && `not on the PATH: ${missing.join(", ")}`;

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// Asks until there is an answer.
async function poll(ask, what) {
  for (const end = performance.now() + PATIENCE_MS; performance.now() < end; await sleep(30)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`Waited in vain for ${what}`);
}

// Runs a browser until the test `t` ends. `scale` is the display's, a whole number.
export async function launchWebKit(t, scale = 1) {
  const home = mkdtempSync(path.join(tmpdir(), "revcor-webkit-"));
  const stops = [() => rmSync(home, { recursive: true, force: true, maxRetries: 5 })];
  t.after(async () => {
    for (const stop of stops.reverse()) await stop();
  });
  const run = (program, args, options) => {
    const child = spawn(program, args, options);
    const exited = once(child, "exit");
    stops.push(() => (child.kill(), exited));
    return child;
  };

  const screen = `${1000 * scale}x${800 * scale}x24`;
  const xvfb = run("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", screen], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  const [display] = await once(xvfb.stdout, "data", { signal: AbortSignal.timeout(PATIENCE_MS) });
  const env = { PATH: process.env.PATH, HOME: home, DISPLAY: `:${parseInt(display)}`, GDK_SCALE: scale };
  const port = await freePort();
  run("WebKitWebDriver", [`--port=${port}`], { env, stdio: "ignore" });

  let base = `http://127.0.0.1:${port}`;
  const send = async (route, body) => {
    const response = await fetch(`${base}/${route}`, {
      ...(body && { method: "POST", body: JSON.stringify(body) }),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${route}: ${value.error} ${value.message}`);
    return value;
  };
  await poll(() => send("status").catch(() => false), "the driver");
  const { sessionId, capabilities } = await send("session", { capabilities: {} });
  base += `/session/${sessionId}`;
  // If this fails, the browser still ends with its display.
  stops.push(() => fetch(base, { method: "DELETE", signal: AbortSignal.timeout(5000) }).catch(() => {}));

  const evaluate = (script, ...args) =>
    send("execute/sync", { script: `return (${script})(...arguments)`, args });
  const until = (script, ...args) => poll(() => evaluate(script, ...args), `${script} of ${args}`);
  const xdotool = (...args) => execFileSync("xdotool", args.map(String), { env });
  // Without a window manager, keys go to the window under the pointer.
  xdotool("mousemove", 200 * scale, 200 * scale);

  return {
    version: capabilities.browserVersion,
    evaluate,
    until,
    goto: (url) => send("url", { url }),
    reload: () => send("refresh", {}),
    screenshot: async () => PNG.sync.read(Buffer.from(await send("screenshot"), "base64")),
    // As from the keyboard, so that the browser's own shortcuts work.
    press: (...keys) => void xdotool("key", ...keys),
    async click(selector) {
      const element = await until((selector) => document.querySelector(selector), selector);
      await send(`element/${Object.values(element)[0]}/click`, {});
    },
  };
}
