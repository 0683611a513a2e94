import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { readUntil } from "../src/until.ts";

// A Saturday evening in New York. The clocks go forward that night.
const NOW = new Date("2027-03-13T22:15:00-05:00");

beforeAll(() => void vi.stubEnv("TZ", "America/New_York"));
afterAll(() => void vi.unstubAllEnvs());

it.each([
  [
    "2027-03-14T07:00-04:00",
    ["7am", "7 AM", "7a.m.", "07:00", "7:00", "7.00am", "at 7am", "tomorrow 7am", " Sun, 7am "],
  ],
  ["2027-03-13T23:30-05:00", ["11:30pm", "23:30", "23:30:00", "today at 11.30 PM", "saturday 23:30"]],
  ["2027-03-13T23:30-05:00", ["75m", "1h15", "1h 15m", "in 75 minutes", "+1.25h"]],
  ["2027-03-14T00:00-05:00", ["midnight", "12am", "0:00", "tomorrow", "2027-03-14", "14 March", "Mar 14th, 2027"]],
  [
    "2027-03-14T12:00-04:00",
    ["noon", "12 noon", "12pm", "2027/3/14 12:00", "2027-03-14T12:00", "2027-03-14T16:00:00Z"],
  ],
  ["2027-03-14T07:00-04:00", ["7am tomorrow", "7:00 on Sunday"]],
  ["2027-03-14T06:00-04:00", ["6am tonight"]],
  ["2027-03-20T09:00-04:00", ["sat 9am", "March 20 at 9am"]],
  ["2028-01-02T00:00-05:00", ["jan 2"]],
])("reads %s in %j", (instant, texts) => {
  for (const text of texts) expect([text, readUntil(text, NOW)]).toEqual([text, new Date(instant)]);
});

it("guesses at nothing that is ambiguous or impossible", () => {
  const texts = [
    "",
    "7",
    "0700",
    "25:00",
    "13pm",
    "7:60",
    "3/4/2027",
    "2027-02-30",
    "2027-13-01",
    "feb 30",
    "soon",
    "7 tomorrow",
    "11:00 tonight",
    "0h",
  ];
  expect(texts.filter((text) => readUntil(text, NOW))).toEqual([]);
});
