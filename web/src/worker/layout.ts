import dagre from "@dagrejs/dagre";
import { type Graph, type GraphLayout, NODE_HEIGHT } from "./graph.ts";

interface Point {
  x: number;
  y: number;
}

/** Leaves and meets each point vertically. */
function curveThrough(points: Point[]): string {
  const segments = points.slice(1).map(({ x, y }, index) => {
    const from = points[index];
    const middle = (from.y + y) / 2;
    return `C${from.x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${segments.join("")}`;
}

export function layOut({ widths, edges }: Graph): GraphLayout {
  const graph = new dagre.graphlib.Graph().setGraph({ align: "UL", nodesep: 16, edgesep: 12, ranksep: 20 });
  const nodes = widths.map((width) => ({ x: 0, y: 0, width, height: NODE_HEIGHT }));
  for (const [index, node] of nodes.entries()) graph.setNode(String(index), node);
  for (const [from, to] of edges) graph.setEdge(String(from), String(to), {});
  dagre.layout(graph);
  return {
    width: nodes.reduce((right, node) => Math.max(right, node.x + node.width / 2), 0),
    height: nodes.reduce((bottom, node) => Math.max(bottom, node.y + NODE_HEIGHT / 2), 0),
    nodes,
    edges: graph.edges().map((edge) => {
      const [from, to] = [nodes[Number(edge.v)], nodes[Number(edge.w)]];
      const [top, bottom] = [from.y + NODE_HEIGHT / 2, to.y - NODE_HEIGHT / 2];
      const { points } = graph.edge(edge) as { points: Point[] };
      // Bends that lie between two ranks would only add kinks.
      const bends = points.slice(1, -1).filter(({ y }) => y > top + 20 && y < bottom - 20);
      const path = curveThrough([
        { x: from.x, y: top },
        ...(bends.length > 0
          ? [{ x: bends[0].x, y: top + 20 }, ...bends, { x: bends[bends.length - 1].x, y: bottom - 20 }]
          : []),
        { x: to.x, y: bottom },
      ]);
      return { path, top, bottom };
    }),
  };
}
