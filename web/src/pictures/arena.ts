import { pointer } from "d3-selection";
import { html, nothing, svg, type TemplateResult } from "lit";
import { guard } from "lit/directives/guard.js";
import type { ArenaBlock } from "lateen";
import { bytes, MEMORIES } from "../format.ts";
import { bottomAxis, byteTicks, horizontal, leftAxis, type Scale, vertical } from "./axes.ts";
import { type Box, contains, pathOf, Picture } from "./picture.ts";

const HEIGHT = 170;
const KINDS: ArenaBlock["kind"][] = ["tensor", "rolling-buffer", "weights"];

function boxOf({ first, last, offset, size }: ArenaBlock, x: Scale, y: Scale): Box {
  const top = y(offset + size);
  return { x: x(first), y: top, width: x(last + 1) - x(first), height: Math.max(1, y(offset) - top) };
}

/** Address against time: the SRAM and, where that is only a cache, the arena beneath it. */
class Arena extends Picture {
  static override properties = { hovered: { state: true } };
  declare hovered: ArenaBlock | undefined;

  #readout(): string {
    const { memory, operators, operatorAtTime } = this.report;
    if (this.hovered)
      return `${bytes(this.hovered.size)} at 0x${this.hovered.offset.toString(16)}: ${this.hovered.name}`;
    const index = operatorAtTime.at(memory.peakTime) ?? -1;
    const place = index < 0 ? "" : `, at #${index} ${operators[index].type}`;
    return `The peak is ${bytes(memory.liveBytes)}${place}. It holds ${memory.aliveAtPeak.join(", ") || "nothing"}.`;
  }

  #backdrop(blocks: ArenaBlock[], x: Scale, y: Scale): unknown {
    const { operatorAtTime } = this.report;
    const times = x.ticks(6).filter((time) => operatorAtTime[time] >= 0);
    return [
      leftAxis(x, y, byteTicks(y, 3), bytes),
      bottomAxis(
        x,
        y,
        times.map((time) => time + 0.5),
        (time) => `#${operatorAtTime[time - 0.5]}`,
      ),
      KINDS.map((kind) => {
        const boxes = blocks.filter((block) => block.kind === kind).map((block) => boxOf(block, x, y));
        return svg`<path class="mark outlined ${kind}" d=${pathOf(boxes)} />`;
      }),
    ];
  }

  #peak(x: Scale, y: Scale): unknown {
    const peak = x(this.report.memory.peakTime + 0.5);
    const anchor = peak > x.range()[1] - 40 ? "end" : "middle";
    return svg`<path class="peak" d="M${peak} 14V${y(0)}" /><text x=${peak} y="10" text-anchor=${anchor}>peak</text>`;
  }

  #region(inCache: boolean, height: number): TemplateResult {
    const { report, selected, width = 0 } = this;
    const { operatorAtTime, system } = report;
    const blocks = report.arena.filter((block) => block.inCache === inCache);
    const x = horizontal(
      [0, blocks.reduce((end, { last }) => Math.max(end, last + 1), operatorAtTime.length) || 1],
      width,
    );
    const y = vertical(
      blocks.reduce((top, { offset, size }) => Math.max(top, offset + size), 0),
      height,
    );
    const at = (event: Event) => blocks.findLast((block) => contains(boxOf(block, x, y), pointer(event)));
    const onClick = (event: Event) => {
      const candidates = [at(event)?.source ?? -1, operatorAtTime[Math.floor(x.invert(pointer(event)[0]))]];
      this.pick(candidates.find((index) => index >= 0));
    };
    const running = operatorAtTime.flatMap((index, time) =>
      index === selected ? [{ x: x(time), y: 14, width: Math.max(2, x(1) - x(0)), height: y(0) - 10 }] : [],
    );
    const filled = blocks.filter(({ source }) => source === selected).map((block) => boxOf(block, x, y));
    const title = inCache ? "Cache in SRAM" : `Arena in ${MEMORIES[system.memories[system.arenaPort].kind]}`;
    return html`<svg
      class="chart"
      width=${width}
      height=${height}
      role="img"
      tabindex="0"
      aria-label="${title}: address against time. The arrow keys select an operator."
      @keydown=${this.onKeyDown}
      @click=${onClick}
      @pointermove=${(event: Event) => (this.hovered = at(event))}
      @pointerleave=${() => (this.hovered = undefined)}
    >
      <path class="band" d=${pathOf(running)} />
      ${guard([report, width], () => this.#backdrop(blocks, x, y))}
      <path class="chosen" d=${pathOf(filled)} />
      ${inCache === system.dedicatedCache ? this.#peak(x, y) : nothing}
      ${system.dedicatedCache ? svg`<text x=${width - 10} y="10" text-anchor="end">${title}</text>` : nothing}
    </svg>`;
  }

  protected override render(): TemplateResult {
    const regions = this.report.system.dedicatedCache
      ? [this.#region(true, 0.7 * HEIGHT), this.#region(false, 0.7 * HEIGHT)]
      : this.#region(false, HEIGHT);
    const readout = this.#readout();
    return html`${regions}
      <p class="readout" title=${readout}>${readout}</p>`;
  }
}

customElements.define("lateen-arena", Arena);
