// A network of nodes {name, hue, kind, choose} and edges {from, to, label, kind, width, choose}.

const SPACING = 130;
const MOST_NODES = 400;
const MOST_LABELS = 30;

// Fruchterman and Reingold's forces, from a spiral, so that a graph always looks the same.
function arrange(count, edges) {
  const points = Array.from({ length: count }, (_, i) => ({
    x: 60 * Math.sqrt(i + 1) * Math.cos(2.4 * i),
    y: 60 * Math.sqrt(i + 1) * Math.sin(2.4 * i),
  }));
  const links = new Map(edges.map(({ from, to }) => [Math.min(from, to) * count + Math.max(from, to), [from, to]]));
  const degrees = points.map(() => 0);
  for (const ends of links.values()) for (const end of ends) degrees[end]++;
  for (let heat = 80; heat > 0.5; heat *= 0.98) {
    const moves = points.map(({ x, y }) => ({ x: -0.9 * x, y: -0.9 * y }));
    const push = (i, j, force) => {
      const x = points[i].x - points[j].x, y = points[i].y - points[j].y;
      // Names are wide, so nodes side by side need more room than nodes above each other.
      const distance = Math.sqrt(0.6 * x * x + y * y) + 0.01, scale = force(distance) / distance;
      moves[i].x += x * scale; moves[i].y += y * scale;
      moves[j].x -= x * scale; moves[j].y -= y * scale;
    };
    const repel = (distance) => SPACING ** 2 / distance / 2;
    for (let i = 0; i < count; i++) for (let j = 0; j < i; j++) push(i, j, repel);
    for (const [i, j] of links.values()) {
      // Many links at full strength would pull a dense graph into a knot.
      const strength = 0.5 / Math.min(degrees[i], degrees[j]) ** 1.5;
      push(i, j, (distance) => (-strength * distance ** 2) / SPACING);
    }
    moves.forEach(({ x, y }, i) => {
      const scale = Math.min(1, heat / (Math.hypot(x, y) + 0.01));
      points[i].x += x * scale; points[i].y += y * scale;
    });
  }
  // Spread over a square that grows with the graph, so that names keep a size that can be read.
  const side = Math.min(160 * (count - 1), Math.max(440, 90 * Math.sqrt(count)));
  for (const axis of ["x", "y"]) {
    const values = points.map((point) => point[axis]), extent = Math.max(...values) - Math.min(...values);
    for (const point of points) point[axis] *= side / Math.max(extent, SPACING);
  }
  return points;
}

// A curve from a to b through a control point, with an arrowhead `gap` short of b.
function arrow(a, control, b, gap) {
  const length = Math.hypot(b.x - control.x, b.y - control.y) || 1;
  const x = (b.x - control.x) / length, y = (b.y - control.y) / length;
  const at = (back, side) => `${b.x - x * (gap + back) - y * side},${b.y - y * (gap + back) + x * side}`;
  return [
    shape("path", { d: `M${a.x},${a.y} Q${control.x},${control.y} ${at(7, 0)}` }),
    shape("polygon", { points: [at(0, 0), at(9, 4), at(9, -4)].join(" ") }),
  ];
}

function drawEdge(edge, a, b, lane, line) {
  const length = Math.hypot(b.x - a.x, b.y - a.y) || 1, bend = 12 + 18 * lane;
  const control = {
    x: (a.x + b.x) / 2 + ((b.y - a.y) / length) * bend,
    y: (a.y + b.y) / 2 - (a === b ? 2 : (b.x - a.x) / length) * bend,
  };
  // The labels between two nodes are stacked, since side by side they would overlap.
  const label = { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 + 12 * line + (a === b ? -bend : 0) };
  const attributes = { class: `edge ${edge.kind}`, click: edge.choose };
  if (edge.width) attributes.style = `--width:${edge.width}`;
  return shape("g", attributes, arrow(a, control, b, 9), shape("text", label, shortened(edge.label, 22)),
    shape("title", {}, edge.label));
}

function drawNode(node, { x, y }) {
  return shape("g", { class: `node ${node.kind}`, style: `--hue:${node.hue}`, click: node.choose },
    shape("circle", { cx: x, cy: y, r: node.kind === "entity" ? 8 : 5 }),
    shape("text", { x, y: y + 22 }, shortened(node.name, 24)), shape("title", {}, node.name));
}

// Returns the drawing. Each node and edge gets its `drawn` element.
function drawNetwork(nodes, edges) {
  if (!nodes.length) return element("p", {}, "There is nothing to draw.");
  if (nodes.length > MOST_NODES) {
    return element("p", {}, `${nodes.length} nodes are too many to draw. Filter by name, or raise the score.`);
  }
  const points = arrange(nodes.length, edges), lanes = new Map();
  const taken = (from, to) => lanes.get(`${from} ${to}`) ?? 0;
  for (const edge of edges) {
    const { from, to } = edge, lane = taken(from, to);
    edge.drawn = drawEdge(edge, points[from], points[to], lane, lane + taken(to, from));
    lanes.set(`${from} ${to}`, lane + 1);
  }
  nodes.forEach((node, i) => (node.drawn = drawNode(node, points[i])));
  const kind = edges.length > MOST_LABELS ? "network crowded" : "network";
  return zoomable(shape("svg", { class: kind }, [...edges, ...nodes].map((part) => part.drawn)), points);
}

function zoomable(svg, points) {
  const range = (values, margin) => {
    const low = Math.min(...values), high = Math.max(...values), size = Math.max(high - low + 2 * margin, 520);
    return [(low + high - size) / 2, size];
  };
  let [x, width] = range(points.map((p) => p.x), 75), [y, height] = range(points.map((p) => p.y), 40);
  const show = () => svg.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
    const scale = event.deltaY > 0 ? 1.15 : 1 / 1.15;
    [x, y, width, height] = [at.x + (x - at.x) * scale, at.y + (y - at.y) * scale, width * scale, height * scale];
    show();
  });
  svg.addEventListener("pointermove", (event) => {
    if (!event.buttons) return;
    x -= event.movementX / svg.getScreenCTM().a;
    y -= event.movementY / svg.getScreenCTM().a;
    show();
  });
  show();
  return svg;
}
