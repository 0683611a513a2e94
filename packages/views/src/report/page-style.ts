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
h2 { font-size: 18px; margin: 32px 0 10px }
p, ul { margin: 8px 0 }
b { font-weight: 600 }
code { display: inline-block; font: .88em ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace; padding: 2px 6px;
  border-radius: 5px; background: color-mix(in srgb, var(--text) 8%, transparent) }
q { display: block; quotes: none; white-space: pre-wrap; border-left: 3px solid var(--line); padding-left: 10px }
small { display: block; color: var(--faint); font-size: 13px }
time { white-space: nowrap }
.faint { color: var(--faint) }
p.faint, footer, summary .faint, time { font-size: 13px }
.bad, .diamond { color: var(--bad) }
.dot { color: var(--accent) }
header > p { margin: 0 }

[data-is] { --tone: var(--faint) }
[data-is=good], [data-is=pass], [data-is=met], [data-is=on-track] { --tone: var(--good) }
[data-is=bad], [data-is=fail], [data-is=failed], [data-is=retired], [data-is=regression], [data-is=drifted] { --tone: var(--bad) }
[data-is=warn], [data-is=held], [data-is=flaky], [data-is=aborted], [data-is=flagged], [data-is="awaiting review"] { --tone: var(--warn) }
[data-is=strong], [data-is=active], [data-is=open], [data-is=done] { --tone: var(--accent) }
.badge { display: inline-block; min-width: 42px; margin-right: 4px; padding: 1px 8px; border-radius: 99px; font-size: 12px;
  font-weight: 600; text-align: center; white-space: nowrap; vertical-align: 1px; color: var(--tone);
  background: color-mix(in srgb, var(--tone) 11%, transparent) }
.signs i { font-style: normal; color: var(--tone); margin-right: 2px }

.card, .tiles div, table, figure, .goal { background: var(--card); border: 1px solid var(--line); border-radius: 10px }
.card { padding: 8px 16px; margin-bottom: 10px }
.verdict { padding: 14px 20px 10px; border-radius: 10px; border: 1px solid color-mix(in srgb, var(--tone) 40%, transparent);
  background: color-mix(in srgb, var(--tone) 8%, var(--card)) }
.verdict h2 { margin: 0; font-size: 22px; color: var(--tone) }
.tiles { display: grid; grid-template-columns: repeat(4, 1fr); gap: 10px; margin: 10px 0 0; padding: 0 }
.tiles div { padding: 10px 16px }
.tiles dd { font-size: 22px; font-weight: 600; line-height: 1.3 }
.tiles small { font-weight: 400 }

table { width: 100%; border-spacing: 0; font-variant-numeric: tabular-nums }
th, td { padding: 8px 16px; text-align: left; font-weight: 400; vertical-align: top }
tbody tr > *, tfoot tr > * { border-top: 1px solid var(--line) }
thead th { font-size: 13px; color: var(--faint) }
tfoot tr > * { font-weight: 600 }
.number { text-align: right; white-space: nowrap; width: 12% }
.share { display: block; height: 4px; margin-top: 3px; border-radius: 2px; background: var(--accent) }

.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)); gap: 10px }
figure { margin: 0; padding: 12px 12px 4px }
figcaption { padding-left: 4px }
figure svg { display: block; width: 100%; height: auto }
.legend span { display: inline-block; margin-right: 14px }

.timeline { list-style: none; margin: 0; padding: 0; display: grid; grid-template-columns: 100%; gap: 6px }
summary { cursor: pointer; border-radius: 10px }
summary:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px }
.more > summary { margin: 8px 0; padding: 2px 14px; color: var(--accent) }
.goal > summary, .sprint > summary, .action { position: relative; display: flex; flex-wrap: wrap; gap: 0 16px;
  justify-content: space-between; align-items: baseline; list-style: none; padding: 9px 16px 9px 34px }
summary::-webkit-details-marker { display: none }
.goal > summary::before, .sprint > summary::before { content: ""; position: absolute; left: 15px; top: 17px; width: 7px;
  height: 7px; border: solid var(--faint); border-width: 0 2px 2px 0; rotate: -45deg }
details[open] > summary::before { rotate: 45deg }
.action { padding-block: 2px; font-size: 14px }
.inside { padding: 0 0 4px 18px }
.inside > p { margin: 0 16px 8px }
.sprint { border-top: 1px solid var(--line) }
.card .sprint { margin: 10px -16px -8px }
dl { display: grid; grid-template-columns: auto 1fr; gap: 4px 16px; margin: 0; padding: 0 16px 12px 34px }
dt { color: var(--faint); font-size: 13px; padding-top: 2px; white-space: nowrap }
dd { margin: 0 }
footer { margin-top: 36px; padding-top: 10px; border-top: 1px solid var(--line); color: var(--faint) }
footer h2 { font-size: 13px; margin: 10px 0 0 }

@media (min-width: 900px) {
  .beside { display: grid; grid-template-columns: 1fr 420px; gap: 10px }
  .beside th, .beside td { padding-inline: 12px }
}
@media (max-width: 640px) {
  figure text { font-size: 14px !important }
  main { padding: 20px 12px 32px }
  h1 { font-size: 22px }
  .tiles { grid-template-columns: 1fr 1fr }
  th, td { padding: 8px 6px }
  tr > :first-child { padding-left: 12px }
  tr > :last-child { padding-right: 12px }
  .wide { display: none }
  .inside { padding-left: 0 }
}
`);
