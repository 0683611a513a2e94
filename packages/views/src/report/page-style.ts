import { Markup } from "./markup.ts";

export const STYLE: Markup = new Markup(`
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1a1f29; --faint: #59636f; --line: #dde1e7;
  --accent: #2457d6; --good: #12703a; --bad: #c02630; --warn: #8a5300 }
@media (prefers-color-scheme: dark) { :root { --page: #0f1319; --card: #181e27; --text: #e7ebf1; --faint: #9aa5b4;
  --line: #2c3542; --accent: #7ba6ff; --good: #5bd08a; --bad: #ff8a8f; --warn: #f0b552 } }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, "Inter", sans-serif;
  overflow-wrap: anywhere }
main { max-width: 960px; margin: auto; padding: 32px 20px 48px }
h1 { font-size: 28px; line-height: 1.2; letter-spacing: -.02em; margin: 4px 0 20px }
h1.long { font-size: 17px; letter-spacing: 0 }
h2 { font-size: 18px; margin: 32px 0 10px }
h3 { font-size: 16px; margin: 6px 0 }
p, ul { margin: 8px 0 }
b { font-weight: 600 }
a { color: var(--accent) }
code, pre, .files { font: 13px/1.45 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
code, pre { border-radius: 5px; background: color-mix(in srgb, var(--text) 7%, transparent); white-space: pre-wrap }
code { display: inline-block; margin: 1px 0; padding: 2px 6px }
pre { margin: 0; padding: 8px 10px; font-size: 12px }
q { display: block; quotes: none; white-space: pre-wrap; border-left: 3px solid var(--line); padding-left: 10px }
.pasted { display: inline-flex; gap: 6px; align-items: center; max-width: 100% }
.command { user-select: all; -webkit-user-select: all }
.copy { flex: none; min-width: 58px; min-height: 26px; padding: 0 8px; border: 1px solid var(--line); border-radius: 5px;
  font: 12px system-ui, sans-serif; color: var(--accent); background: var(--card); cursor: pointer; user-select: none }
.doing { color: var(--faint) }
.stale .live { display: none }
small { display: block; color: var(--faint); font-size: 13px; font-weight: 400 }
time { white-space: nowrap }
ins, del { text-decoration: none }
ins { color: var(--good) }
del, .diamond { color: var(--bad) }
.lines { white-space: pre-line }
.faint { color: var(--faint) }
p.faint, footer, summary .faint, time { font-size: 13px }
.dot { color: var(--accent) }
header > p { margin: 0 }
.stale::before { content: "No longer live: the report can't be fetched."; position: fixed; inset: auto 0 0; z-index: 1;
  padding: 8px; text-align: center; background: var(--warn); color: var(--page) }

[data-is] { --tone: var(--faint) }
[data-is=good], [data-is=pass], [data-is=on-track] { --tone: var(--good) }
[data-is=bad], [data-is=fail], [data-is=regression], [data-is=drifted] { --tone: var(--bad) }
[data-is=warn], [data-is=kept], [data-is=interrupted], [data-is=held], [data-is=flaky], [data-is=skipped], [data-is=question], [data-is=flagged], [data-is$=review] { --tone: var(--warn) }
[data-is=strong], [data-is=done], [data-is$=opinion] { --tone: var(--accent) }
.badge { display: inline-block; min-width: 42px; margin-right: 4px; padding: 1px 8px; border-radius: 11px; font-size: 12px;
  font-weight: 600; text-align: center; vertical-align: 1px; color: var(--tone);
  background: color-mix(in srgb, var(--tone) 11%, transparent) }
.signs i { font-style: normal; color: var(--tone); margin-right: 2px }

.card, .tiles div, table, figure, .timeline { background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.card { padding: 10px 16px; margin-bottom: 10px }
.verdict, .question { padding: 14px 20px 10px; border-radius: 10px; background: color-mix(in srgb, var(--tone) 8%, var(--card));
  border: 1px solid color-mix(in srgb, var(--tone) 40%, transparent) }
.verdict h2 { display: inline; margin: 0 6px 0 0; font-size: 22px; line-height: 1.3; color: var(--tone) }
.verdict ul { padding-left: 20px }
.verdict li { margin: 4px 0 }
.question { margin-top: 10px }
.question q { margin-top: 6px; border-color: var(--tone) }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 10px; margin-top: 10px }
.tiles div { padding: 10px 16px }
.tiles dd { font-size: 22px; font-weight: 600; line-height: 1.3 }

table { width: 100%; border-spacing: 0; font-variant-numeric: tabular-nums }
table + table { margin-top: 10px }
th, td { padding: 8px 16px; text-align: left; font-weight: 400; vertical-align: top }
tbody tr > *, tfoot tr > * { border-top: 1px solid var(--line) }
tr:has(+ .about) > * { padding-bottom: 0 }
tbody .about td { border: 0; padding-top: 2px }
thead th { font-size: 13px; color: var(--faint) }
tfoot tr > * { font-weight: 600 }
.number { text-align: right; overflow-wrap: normal; width: 14% }
.criteria .number { white-space: nowrap }
.share { display: block; height: 4px; margin-top: 3px; border-radius: 2px; background: var(--accent) }

.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 10px }
figure { margin: 0; padding: 12px 12px 4px }
figcaption { padding-left: 4px }
figure svg { display: block; width: 100%; height: auto }
.legend span { display: inline-block; margin-right: 14px }
.legend i { display: inline-block; width: 9px; height: 9px; border-radius: 2px; background: var(--tone) }

.lanes { display: grid; grid-template-columns: fit-content(30%) 1fr; gap: 6px 12px; align-items: center; font-size: 13px }
.lane { position: relative; height: 18px; margin-right: 4px; border-radius: 3px;
  background: color-mix(in srgb, var(--text) 4%, transparent) }
.lane a { position: absolute; height: 100%; min-width: 4px; border-radius: 3px; background: var(--tone);
  border-right: 1px solid var(--card) }
.lane [data-is=kept], .legend [data-is=kept] { background: repeating-linear-gradient(135deg, var(--good) 0 3px, var(--warn) 0 6px) }
.lane [data-is=interrupted], .legend [data-is=interrupted] { background: none; border: 2px solid var(--tone) }
.lane a:hover { opacity: .7 }
.ends { display: flex; gap: 8px; justify-content: space-between }

.files, .tries, .timeline { list-style: none; margin: 0; padding: 0 }
.files { margin: 4px 0 }
.files li { display: flex; gap: 16px; justify-content: space-between; padding: 1px 0 }
.files li > :last-child { white-space: nowrap }
.tries li { margin-bottom: 4px }
.timeline > li + li { border-top: 1px solid var(--line) }
summary { cursor: pointer; border-radius: 10px }
summary:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px }
.more > summary { margin: 6px 0; color: var(--accent) }
.sprint > summary, .action { position: relative; display: flex; flex-wrap: wrap; gap: 0 16px;
  justify-content: space-between; align-items: baseline; list-style: none; padding: 9px 16px 9px 34px }
.sprint > summary small { flex-basis: 100% }
summary::-webkit-details-marker { display: none }
.sprint > summary::before { content: ""; position: absolute; left: 15px; top: 17px; width: 7px;
  height: 7px; border: solid var(--faint); border-width: 0 2px 2px 0; rotate: -45deg }
.sprint[open] > summary::before { rotate: 45deg }
.sprint:has(:target) { background: color-mix(in srgb, var(--accent) 7%, transparent) }
.action { padding-block: 6px; font-size: 14px; color: var(--faint) }
dl { display: grid; grid-template-columns: fit-content(30%) minmax(0, 1fr); gap: 6px 16px; margin: 6px 0 }
.sprint dl { margin: 0; padding: 0 16px 12px 34px; scroll-margin-top: 120px }
dt { color: var(--faint); font-size: 13px; padding-top: 2px }
dd { margin: 0 }
footer { margin-top: 36px; padding-top: 10px; border-top: 1px solid var(--line); color: var(--faint) }
footer h2 { font-size: 13px; margin: 10px 0 0 }

@media (max-width: 640px) {
  figure text { font-size: 14px !important }
  main { padding: 20px 12px 32px }
  h1 { font-size: 22px }
  .verdict, .question, .card { padding-inline: 14px }
  .tiles { grid-template-columns: 1fr 1fr }
  .tiles div:last-child:nth-child(odd) { grid-column: span 2 }
  .tiles dd { font-size: 18px }
  table { font-size: 13px }
  th, td { padding: 8px 4px }
  tr > :first-child { padding-left: 10px }
  tr > :last-child { padding-right: 10px }
  .wide tr { display: grid; grid-template-columns: repeat(3, 1fr) }
  .wide tr > :first-child { grid-column: 1 / -1; padding-bottom: 0 }
  .wide .about > :first-child { padding-bottom: 8px }
  .wide .number { width: auto; border: 0; padding-top: 2px; white-space: normal; overflow-wrap: anywhere }
  dl:not(.tiles) { grid-template-columns: minmax(0, 1fr); gap: 0 }
  dl:not(.tiles) dt { margin-top: 6px }
  .sprint dl { padding-left: 16px }
}
@media print {
  body { background: none; print-color-adjust: exact }
  details::details-content { content-visibility: visible; display: block }
  .copy, .more > summary, .sprint > summary::before { display: none }
  figure, tr, .tiles, .lanes { break-inside: avoid }
  h2 { break-after: avoid }
}
`);
