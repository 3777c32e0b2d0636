import type { Report } from "lateen";

export const NODE_HEIGHT = 36;

/** The report's operators come first, in order. Then follow the model's inputs, and its outputs. */
export interface Graph {
  widths: number[];
  edges: [from: number, to: number][];
}

export interface GraphLayout {
  width: number;
  height: number;
  /** Centres, in the graph's order. */
  nodes: { x: number; y: number; width: number }[];
  /** SVG paths, each with its vertical extent. */
  edges: { path: string; top: number; bottom: number }[];
}

export function graphOf({ operators, inputs, outputs }: Report): Graph {
  const nodes = [
    ...operators,
    ...inputs.map((tensor) => ({ type: "", inputs: [], outputs: [tensor] })),
    ...outputs.map((tensor) => ({ type: "", inputs: [tensor], outputs: [] })),
  ];
  const producers = new Map(nodes.flatMap((node, index) => node.outputs.map((tensor) => [tensor, index] as const)));
  return {
    widths: nodes.map(({ type }) => Math.max(112, 24 + 7.6 * type.length)),
    edges: nodes.flatMap((node, to) =>
      node.inputs.flatMap((tensor): Graph["edges"] => {
        const from = producers.get(tensor);
        return from === undefined || from === to ? [] : [[from, to]];
      }),
    ),
  };
}
