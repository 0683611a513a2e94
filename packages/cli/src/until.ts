import { isDuration, readInstant } from "@mission-ledger/core/schema/typed-time";
import { durationMs } from "@mission-ledger/core/time";
import { type Call, UsageError } from "./call.ts";

const WEEKDAYS = "sunday monday tuesday wednesday thursday friday saturday".split(" ");
const MONTHS = "january february march april may june july august september october november december".split(" ");
/** At the end of the text. A bare number could be an hour, a day or a length of time, so it is none of them. */
const CLOCK = /(?:^| |(?<=\d)t)(?:at )?(\d\d?)(?=[:.]| ?[ap])(?:[:.](\d\d)(?::(\d\d))?)?(?: ?([ap])(?:\.?m\.?)?)?$/;
/** `7am tomorrow`, `9:30 on monday`. */
const CLOCK_FIRST =
  /^((?:at )?\d\d?(?:[:.]\d\d)?(?: ?[ap](?:\.?m\.?)?)?|noon|midnight) (?:on )?([a-z]{3,}day|tomorrow|today|tonight|mon|tue|wed|thu|fri|sat|sun)$/;
const FORMS = "a time of day (7am, 18:30), a duration (8h, 90 minutes) or a date (friday 9am, 2027-01-31 08:00)";

type Clock = [hours: number, minutes: number, seconds: number];

export function untilOf(call: Call): Date | undefined {
  const text = call.text("until");
  if (text === undefined) return undefined;
  const now = new Date(call.now());
  const until = readUntil(text, now);
  if (!until) throw new UsageError(`--until takes ${FORMS}, not "${text}".`);
  if (until <= now) throw new UsageError(`--until ${text} is ${until.toString()}, which has passed.`);
  return until;
}

/** In this machine's zone, unless it names one. A time or day that recurs is its next one, and a day alone is its start. */
export function readUntil(typed: string, now: Date): Date | undefined {
  const text = typed.trim().toLowerCase().replaceAll(",", " ").replace(/\s+/g, " ");
  const length = text.replace(/^(?:in |\+)/, "").replace(/(?<=\d ?h)(\d\d)$/, "$1m");
  if (isDuration(length)) return new Date(now.getTime() + durationMs(length));
  const instant = readInstant(text);
  if (instant) return new Date(instant);

  const spelled = text
    .replace(CLOCK_FIRST, "$2 $1")
    .replace(/^tonight (?=.*(?:m\.?|night)$)/, "")
    .replace(/\b(?:12 ?)?noon$/, "12:00")
    .replace(/\bmidnight$/, "0:00");
  const found = CLOCK.exec(spelled);
  const clock = found ? clockOf(found) : ([0, 0, 0] as Clock);
  const day = spelled.slice(0, found?.index).trim();
  if (!clock || (!found && day === "")) return undefined;
  const times = daysNamed(day, now).map(([year, month, date]) => new Date(year, month, date, ...clock));
  return times.find((time) => time > now) ?? times.at(-1);
}

function clockOf([, hour, minutes, seconds, side]: RegExpExecArray): Clock | undefined {
  const hours = Number(hour);
  const clock: Clock = [
    side ? (hours % 12) + (side === "p" ? 12 : 0) : hours,
    Number(minutes ?? 0),
    Number(seconds ?? 0),
  ];
  const isReal = (side ? hours >= 1 && hours <= 12 : hours <= 23) && clock[1] <= 59 && clock[2] <= 59;
  return isReal ? clock : undefined;
}

type Day = [year: number, month: number, date: number];

/** The days that the text may mean, earliest first. */
function daysNamed(text: string, now: Date): Day[] {
  const thisYear = now.getFullYear();
  const inDays = (...counts: number[]): Day[] => counts.map((days) => [thisYear, now.getMonth(), now.getDate() + days]);
  const indexIn = (names: string[], word: string): number =>
    word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word));
  if (text === "") return inDays(0, 1);
  if (text === "today" || text === "tomorrow") return inDays(text === "today" ? 0 : 1);
  const weekday = indexIn(WEEKDAYS, text);
  const ahead = (weekday - now.getDay() + 7) % 7;
  if (weekday >= 0) return inDays(ahead, ahead + 7);

  const { year, month, date } =
    (
      /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<date>\d\d?)$/.exec(text) ??
      /^(?<month>[a-z]+)\.? (?<date>\d\d?)(?:st|nd|rd|th)?(?: (?<year>\d{4}))?$/.exec(text) ??
      /^(?<date>\d\d?)(?:st|nd|rd|th|\.)? (?<month>[a-z]+)\.?(?: (?<year>\d{4}))?$/.exec(text)
    )?.groups ?? {};
  const index = Number(month) - 1 >= 0 ? Number(month) - 1 : indexIn(MONTHS, month ?? "");
  const days = (year ? [Number(year)] : [thisYear, thisYear + 1]).map((one): Day => [one, index, Number(date)]);
  // Date rolls 30 February over into March.
  return days.filter((day) => new Date(...day).getMonth() === index);
}
