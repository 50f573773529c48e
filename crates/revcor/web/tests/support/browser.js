// The system's Chromium, kept away from every host but this one.

import { existsSync } from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";

function executable() {
  const folders = process.env.PATH.split(path.delimiter);
  const places = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => path.join(folder, name)),
  );
  const found = places.find(existsSync);
  if (!found) throw new Error("Chromium is not on the PATH. Install it, or run scripts/test-web.");
  return found;
}

export function launchOptions(args = []) {
  return {
    executablePath: executable(),
    args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server", ...args],
  };
}

export const launch = (args) => chromium.launch(launchOptions(args));
