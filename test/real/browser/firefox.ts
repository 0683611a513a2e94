import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { scratch, until } from "../../support/project.ts";

/** With no names resolved, it looks for no updates. Port 0 is any free one. */
const SETTINGS = { "network.dns.disabled": true, "marionette.port": 0 };

/**
 * Starts the system's Firefox, which Playwright can't drive, and gives a function that sends it a WebDriver command.
 * In its Marionette protocol, each message is JSON after its length and a colon.
 */
export async function startFirefox() {
  const profile = scratch();
  const lines = Object.entries(SETTINGS).map(([name, value]) => `user_pref("${name}", ${value});\n`);
  writeFileSync(join(profile, "user.js"), lines.join(""));
  const child = spawn(process.env.FIREFOX, ["--headless", "--marionette", "--no-remote", "--profile", profile], {
    env: { PATH: process.env.PATH, HOME: profile },
    stdio: "ignore",
  });
  const ended = once(child, "exit");
  onTestFinished(() => child.kill() && ended);
  const portFile = join(profile, "MarionetteActivePort");
  await until(() => existsSync(portFile) && readFileSync(portFile).length > 0, "Firefox");

  const socket = connect(Number(readFileSync(portFile, "utf8")), "127.0.0.1").on("error", () => undefined);
  let held = Buffer.alloc(0);
  socket.on("data", (chunk) => {
    held = Buffer.concat([held, chunk]);
  });
  const receive = async () => {
    for (;;) {
      const start = held.indexOf(":") + 1;
      const end = start + Number.parseInt(held, 10);
      if (start > 0 && held.length >= end) {
        const message = JSON.parse(held.subarray(start, end));
        held = held.subarray(end);
        return message;
      }
      await once(socket, "data");
    }
  };
  const send = async (command, parameters = {}) => {
    const json = JSON.stringify([0, 1, `WebDriver:${command}`, parameters]);
    socket.write(`${Buffer.byteLength(json)}:${json}`);
    const [, , error, result] = await receive();
    if (error) throw new Error(`${command}: ${error.message}`);
    return result?.value;
  };
  await receive();
  await send("NewSession");
  return send;
}
