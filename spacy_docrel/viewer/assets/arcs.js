// A-GCN's graph for one fact and one layer. The tokens run down, and an arc points at its reader.

const ROW = 30;
const LEAST_LABELLED = 0.15;

function drawArcs(arcs, characters, isArgument) {
  const places = new Map(arcs.map(([, token]) => [token[0], token]));
  const tokens = [...places.values()].sort((a, b) => a[0] - b[0]);
  const rows = new Map(tokens.map((token, row) => [token[0], 24 + ROW * row]));
  const own = new Map(arcs.filter(([, a, b]) => a[0] === b[0]).map(([, a, , , weight]) => [a[0], weight]));
  const middle = 300;
  const curves = arcs.filter(([, a, b]) => a[0] !== b[0]).map(([, token, neighbour, label, weight]) => {
    const from = rows.get(neighbour[0]), to = rows.get(token[0]), side = Math.sign(to - from);
    const x = middle + 65 * side, reach = side * Math.min(340, 30 + 14 * Math.sqrt(Math.abs(to - from)));
    const text = `${label} ${weight.toFixed(2)}`;
    return shape("g", { class: weight < LEAST_LABELLED ? "edge slight" : "edge", style: `--width:${0.5 + 5 * weight}` },
      arrow({ x, y: from }, { x: x + reach, y: (from + to) / 2 }, { x, y: to }, 0),
      shape("text", { x: x + reach / 2 + 40 * side, y: (from + to) / 2 + 4 }, text), shape("title", {}, text));
  });
  const words = tokens.map((token) => {
    const word = characters.slice(...token).join("");
    return shape("text", { x: middle, y: rows.get(token[0]) + 4, class: isArgument(token) ? "chosen" : "" },
      shortened(word, 20), shape("title", {}, `${word} reads itself with ${own.get(token[0])}`));
  });
  const size = { viewBox: `0 0 ${2 * middle} ${ROW * tokens.length + 24}`, style: "max-width:700px;margin:auto" };
  return shape("svg", { ...size, class: curves.length > 2 * MOST_LABELS ? "crowded" : "" }, curves, words);
}
