import { type ScaleLinear, scaleLinear } from "d3-scale";
import { svg, type SVGTemplateResult } from "lit";
import { KIB } from "../format.ts";

export type Scale = ScaleLinear<number, number>;

const MARGIN = { left: 62, right: 10, top: 16, bottom: 22 };

export const horizontal = (domain: [number, number], width: number): Scale =>
  scaleLinear(domain, [MARGIN.left, width - MARGIN.right]);

export const vertical = (most: number, height: number): Scale =>
  scaleLinear([0, most || 1], [height - MARGIN.bottom, MARGIN.top]);

/** Round numbers of KiB, rather than of bytes. */
export function byteTicks(scale: Scale, count: number): number[] {
  const unit = scale.domain()[1] > 2 * KIB ? KIB : 1;
  const inUnits = scaleLinear().domain(scale.domain().map((value) => value / unit));
  return inUnits.ticks(count).map((value) => value * unit);
}

export function leftAxis(x: Scale, y: Scale, ticks: number[], label: (value: number) => string): SVGTemplateResult[] {
  const [left, right] = x.range();
  return ticks.map(
    (tick) => svg`<path class="grid" d="M${left} ${y(tick)}H${right}" />
      <text x=${left - 6} y=${y(tick) + 4} text-anchor="end">${label(tick)}</text>`,
  );
}

export function bottomAxis(x: Scale, y: Scale, ticks: number[], label: (value: number) => string): SVGTemplateResult[] {
  return ticks
    .filter((tick) => x(tick) < x.range()[1] - 3 * label(tick).length + MARGIN.right)
    .map((tick) => svg`<text x=${x(tick)} y=${y(0) + 18} text-anchor="middle">${label(tick)}</text>`);
}
