import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PrivateHome } from "@mission-ledger/system/private-home";
import { maskSecrets } from "@mission-ledger/system/secrets";
import { expect, it, onTestFinished } from "vitest";
import { scratch } from "../../../test/support/project.ts";
import { lendLogin } from "../src/settings/login.ts";

// The real hosts' logins are in test/real/hosts.

/** A login whose token is the number of its renewals, and which a host renews whenever it is asked to. */
function someLogin(more = {}) {
  const path = join(scratch(), "login.json");
  const login = {
    renewals: 0,
    save: (leftMs) => writeFileSync(path, JSON.stringify({ access: login.renewals, expires: Date.now() + leftMs })),
    path: () => path,
    name: "login.json",
    lent: ({ access }) => ({ access }),
    expiries: ({ expires }) => [["one", expires]],
    marginMs: 60_000,
    async renew() {
      await new Promise(setImmediate);
      login.renewals++;
      login.save(3_600_000);
    },
    ...more,
  };
  login.save(3_600_000);
  return login;
}

async function lend(login) {
  const home = new PrivateHome(scratch());
  const loan = await lendLogin(login, home);
  onTestFinished(() => loan.end().then(() => home.remove()));
  return { ...loan, file: () => JSON.parse(readFileSync(join(home.folder, login.name), "utf8")) };
}

it("renews once for all who were refused, and not again when the new token is refused too", async () => {
  const login = someLogin();
  const loans = [await lend(login), await lend(login)];

  expect(await Promise.all(loans.map((loan) => loan.wasOutdated()))).toEqual([true, true]);
  expect(loans.map((loan) => loan.file())).toEqual([{ access: 1 }, { access: 1 }]);

  expect(await loans[0].wasOutdated()).toBe(false);
  expect(await (await lend(login)).wasOutdated()).toBe(false);
  expect(login.renewals).toBe(1);
});

it("serves a token, renewed if it is due, only at the URL that the agent has and only while it works", async () => {
  const login = someLogin({ fetchedFrom: (url) => ({ url }) });
  const loan = await lend(login);
  const { url } = loan.file();

  expect(await (await fetch(url)).json()).toEqual({ access: 0 });
  login.save(1000);
  expect(await (await fetch(url)).json()).toEqual({ access: 1 });
  expect((await fetch(new URL(url).origin)).status).toBe(404);
  expect(maskSecrets(`I read ${url}`)).not.toContain(new URL(url).pathname);

  await loan.end();
  await expect(fetch(url)).rejects.toThrow();
});

it("ends only after a renewal that a refusal asked for", async () => {
  const login = someLogin();
  const loan = await lend(login);

  void loan.wasOutdated();
  await loan.end();
  expect(login.renewals).toBe(1);
});

it("leaves a refusal as it is if the renewal fails", async () => {
  const loan = await lend(someLogin({ renew: () => Promise.reject(new Error("read-only")) }));
  expect(await loan.wasOutdated()).toBe(false);
});
