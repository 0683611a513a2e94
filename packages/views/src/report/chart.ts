import { LineChart, ScatterChart } from "echarts/charts";
import { GridComponent, MarkLineComponent } from "echarts/components";
import { init, use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";
import { html, Markup } from "./markup.ts";
import type { SizeBudget } from "./size-budget.ts";

export type Point = [x: number, y: number];

export interface Mark {
  at: Point;
  isBad: boolean;
  link?: { href: string; label: string } | undefined;
}

/** Only numbers and this package's own words go to the chart library, so nothing that it draws is a user's text. */
export interface Chart {
  line: Point[];
  marks: Mark[];
  rule: { at: number; label: string } | undefined;
  xName: string;
  yRange?: [number, number];
}

const MOST_POINTS = 240;
const FEW_MARKS = 20;
const MOST_MARKS = 40;
// The page's own variables, so that one drawing serves light and dark.
const LABEL = { color: "var(--faint)", fontSize: 12, fontFamily: "inherit" };

export function chartSvg({ line, marks, rule, xName, yRange }: Chart): Markup {
  use([LineChart, ScatterChart, GridComponent, MarkLineComponent, SVGRenderer]);
  const chart = init(null, null, { renderer: "svg", ssr: true, width: 400, height: 200 });
  const size = marks.length > FEW_MARKS ? 5 : 8;
  const marked = (isBad: boolean): Point[] => marks.filter((mark) => mark.isBad === isBad).map(({ at }) => at);
  const [first = 0, last = 0] = [line[0]?.[0], line.at(-1)?.[0]];
  let longestLabel = 0;
  const label = (value: number): string => {
    longestLabel = Math.max(longestLabel, axisNumber(value).length);
    return axisNumber(value);
  };
  const quiet = { silent: true, emphasis: { disabled: true } };
  const dots = (data: Point[], symbol: string, color: string): object => ({
    ...quiet,
    type: "scatter",
    data,
    symbol,
    symbolSize: symbol === "circle" ? size : size + 3,
    itemStyle: { color, opacity: 1 },
    clip: false,
    z: 5,
  });
  chart.setOption({
    animation: false,
    grid: { left: 48, right: 20, top: 20, bottom: 40, outerBoundsMode: "none" },
    xAxis: {
      type: "value",
      min: first,
      max: Math.max(last, first + 1),
      minInterval: 1,
      name: xName,
      nameLocation: "middle",
      nameGap: 24,
      nameTextStyle: LABEL,
      axisLabel: { ...LABEL, hideOverlap: true },
      axisLine: { onZero: false, lineStyle: { color: "var(--line)" } },
      axisTick: { show: false },
      splitLine: { show: false },
    },
    yAxis: {
      type: "value",
      scale: true,
      min: yRange?.[0],
      max: yRange?.[1],
      splitNumber: 4,
      interval: yRange && (yRange[1] - yRange[0]) / 4,
      axisLabel: { ...LABEL, formatter: label },
      axisLine: { show: false },
      axisTick: { show: false },
      splitLine: { lineStyle: { color: "var(--line)" } },
    },
    series: [
      {
        ...quiet,
        type: "line",
        data: line,
        showSymbol: line.length === 1,
        itemStyle: { color: "var(--accent)" },
        lineStyle: { color: "var(--accent)", width: 2 },
        clip: false,
        markLine: rule && {
          silent: true,
          symbol: "none",
          precision: -1,
          data: [{ yAxis: rule.at }],
          lineStyle: { color: "var(--good)", type: "dashed", width: 1.5 },
          label: { ...LABEL, color: "var(--good)", position: "insideStartTop", formatter: (): string => rule.label },
        },
      },
      // Unseen, it stretches the axis to reach a target that no reading has come near.
      dots(rule ? [[first, rule.at]] : [], "none", "none"),
      dots(marked(false), "circle", "var(--accent)"),
      dots(marked(true), "diamond", "var(--bad)"),
    ],
  });
  // The library measures no text on a server, and the page enlarges it on a phone.
  chart.setOption({ grid: { left: Math.max(36, 14 + 9 * longestLabel) } });
  const anchors = marks.map(({ at, link }) => {
    const [x = 0, y = 0] = chart.convertToPixel("grid", at);
    return (
      link &&
      html`<a href="${link.href}"><title>${link.label}</title><circle cx="${x.toFixed(1)}" cy="${y.toFixed(1)}" r="9" fill="transparent"/></a>`
    );
  });
  const svg = chart.renderToSVGString();
  chart.dispose();
  return html`${new Markup(svg.slice(0, svg.lastIndexOf("</svg>")))}${anchors}</svg>`;
}

/** Ticks are round numbers. Each keeps all of its digits, so no two read the same. */
function axisNumber(value: number): string {
  const exact = (number: number): number => Number(number.toPrecision(15));
  const size = Math.abs(value);
  if (size >= 1e12 || (size > 0 && size < 1e-5)) return exact(value).toExponential();
  const [unit, suffix] = size >= 1e9 ? [1e9, "B"] : size >= 1e6 ? [1e6, "M"] : size >= 1e5 ? [1e3, "k"] : [1, ""];
  const [short, whole] = [`${exact(value / unit)}${suffix}`, String(exact(value))];
  return short.length < whole.length ? short : whole;
}

/** Evenly over good and bad alike, or the bad ones would cover the line and seem to be all that there was. */
export function sampled(marks: Mark[], size: SizeBudget): Mark[] {
  if (marks.length <= MOST_MARKS) return marks;
  size.note(`A chart marks at most ${MOST_MARKS} sprints, evenly spaced.`);
  const spacing = (marks.length - 1) / (MOST_MARKS - 1);
  return Array.from({ length: MOST_MARKS }, (_, index) => marks[Math.round(index * spacing)] ?? []).flat();
}

/** The mean of each stretch, for a series whose spikes say less than its level. */
export function averaged(points: Point[], size: SizeBudget): Point[] {
  if (points.length <= MOST_MARKS) return points;
  size.note(`A chart with over ${MOST_MARKS} grades shows the mean of each stretch.`);
  const edge = (index: number): number => Math.round((index * points.length) / MOST_MARKS);
  return Array.from({ length: MOST_MARKS }, (_, index): Point => {
    const stretch = points.slice(edge(index), edge(index + 1));
    return [stretch.at(-1)?.[0] ?? 0, stretch.reduce((sum, [, y]) => sum + y, 0) / stretch.length];
  });
}

/** Keeps both ends, and the lowest and highest of each stretch, so that a spike is never thinned away. */
export function thinned(points: Point[], size: SizeBudget): Point[] {
  if (points.length <= MOST_POINTS) return points;
  size.note(`A chart with over ${MOST_POINTS} readings keeps the lowest and highest of each stretch.`);
  const stretch = Math.ceil(points.length / (MOST_POINTS / 2 - 1));
  const kept = new Set([points[0], points.at(-1)]);
  for (let start = 0; start < points.length; start += stretch) {
    const byValue = points.slice(start, start + stretch).sort((one, other) => one[1] - other[1]);
    kept.add(byValue[0]).add(byValue.at(-1));
  }
  return points.filter((point) => kept.has(point));
}
