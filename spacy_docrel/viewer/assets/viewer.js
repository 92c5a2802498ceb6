const documents = JSON.parse(byId("data").textContent);
const types = [...new Set(documents.flatMap((doc) => doc.entities.map((entity) => entity.type)))].sort();
const hue = (type) => (210 + 137.5 * types.indexOf(type)) % 360;
const state = { doc: null, fact: null, tab: "Facts", column: "score", descending: true };
// What is on the page, kept so that choosing a fact changes only classes.
let pieces = [], rows = new Map(), light = () => {};

const nameOf = (number) => state.doc.entities[number].name;
const mentionsOf = (number) => state.doc.entities[number].mentions;
const isBelow = (fact) => fact.score !== null && fact.score < Number(byId("slider").value);
// A right fact that the slider cuts off is a missed one.
const statusOf = (fact) => (isBelow(fact) ? "missed" : fact.status ?? "");
const COLUMNS = {
  head: (fact) => nameOf(fact.head),
  relation: (fact) => fact.label,
  tail: (fact) => nameOf(fact.tail),
  score: (fact) => fact.score?.toFixed(2) ?? "",
  status: statusOf,
};

function shownFacts() {
  const query = byId("search").value.trim().toLowerCase();
  const matches = (fact) => Object.values(COLUMNS).some((cell) => cell(fact).toLowerCase().includes(query));
  const cell = COLUMNS[state.column], order = new Intl.Collator().compare;
  return state.doc.facts
    .filter((fact) => (!isBelow(fact) || fact.status === "right") && matches(fact))
    .sort((a, b) => (state.descending ? -1 : 1) * order(cell(a), cell(b)));
}

function filterBy(name) {
  byId("search").value = byId("search").value === name ? "" : name;
  showFacts();
}

// Mentions may nest and overlap, so the text is cut wherever one, or any evidence, starts or ends.
function showText() {
  const { characters, entities, facts } = state.doc;
  const mentions = entities.flatMap((entity) => entity.mentions.map((at) => ({ entity, at })));
  mentions.sort((a, b) => a.at[0] - b.at[0] || b.at[1] - a.at[1]);
  const places = [[0, characters.length], ...mentions.map(({ at }) => at), ...facts.flatMap((fact) => fact.evidence)];
  const cuts = [...new Set(places.flat())].sort((a, b) => a - b);
  let open = [], next = 0;
  pieces = cuts.slice(1).map((end, i) => {
    const at = [cuts[i], end], node = element("span", {}, characters.slice(...at).join(""));
    while (mentions[next]?.at[0] <= at[0]) open.push(mentions[next++]);
    open = open.filter((mention) => mention.at[1] > at[0]);
    if (open.length) {
      const { entity } = open.at(-1);
      const title = open.map(({ entity: e }) => [e.name, e.type, e.kbId].filter(Boolean).join(" · ")).join("\n");
      const kind = open.length > 1 ? "mention nested" : "mention";
      fill(node, { class: kind, title, style: `--hue:${hue(entity.type)}`, click: () => filterBy(entity.name) }, []);
    }
    return { at, node };
  });
  replace(byId("text"), pieces.map(({ node }) => node));
  const present = types.filter((type) => type && entities.some((entity) => entity.type === type));
  replace(byId("legend"), present.map((type) => element("span", { class: "mention", style: `--hue:${hue(type)}` }, type)));
}

function showTable(facts) {
  const columns = Object.keys(COLUMNS).filter((name) => name !== "status" || state.doc.compared);
  const sortBy = (name) => {
    state.descending = name === state.column ? !state.descending : name === "score";
    state.column = name;
    showTable(shownFacts());
    choose(state.fact);
  };
  replace(byId("columns"), columns.map((name) => {
    const order = name !== state.column ? "none" : state.descending ? "descending" : "ascending";
    return element("th", { "aria-sort": order }, element("button", { click: () => sortBy(name) }, name));
  }));
  rows = new Map(facts.map((fact, i) => {
    const keydown = (event) => {
      const target = facts[i + { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key]];
      if (!target) return;
      event.preventDefault();
      choose(target);
      rows.get(target).focus();
    };
    const cells = columns.map((name) => element("td", { class: name === "status" ? statusOf(fact) : "", title: COLUMNS[name](fact) }, COLUMNS[name](fact)));
    return [fact, element("tr", { tabindex: 0, keydown, click: () => choose(fact === state.fact ? null : fact) }, cells)];
  }));
  replace(byId("facts"), [...rows.values()]);
}

function showCounts(facts) {
  const count = (status) => facts.filter((fact) => statusOf(fact) === status).length;
  const parts = state.doc.compared
    ? ["right", "wrong", "missed"].map((status) => element("span", { class: status }, `${count(status)} ${status}`))
    : [`${facts.length} of ${state.doc.facts.length} facts`];
  if (state.doc.unscored) parts.push(element("span", {}, `${state.doc.unscored.toLocaleString()} pairs too far apart to score`));
  replace(byId("counts"), parts);
  byId("least").textContent = Number(byId("slider").value).toFixed(2);
}

function factGraph() {
  const facts = state.doc.facts.filter((fact) => rows.has(fact));
  const numbers = [...new Set(facts.flatMap((fact) => [fact.head, fact.tail]))];
  const places = new Map(numbers.map((number, place) => [number, place]));
  const nodes = numbers.map((number) => {
    const { name, type } = state.doc.entities[number];
    return { name, number, hue: hue(type), kind: "entity", choose: () => filterBy(name) };
  });
  const edges = facts.map((fact) => ({
    fact, from: places.get(fact.head), to: places.get(fact.tail), label: fact.label, kind: statusOf(fact), choose: () => choose(fact),
  }));
  const drawing = drawNetwork(nodes, edges);
  light = (fact) => {
    drawing.classList.toggle("focused", Boolean(fact));
    for (const edge of edges) edge.drawn?.classList.toggle("chosen", edge.fact === fact);
    for (const { drawn, number } of nodes) drawn?.classList.toggle("chosen", number === fact?.head || number === fact?.tail);
  };
  return drawing;
}

function inducedTree(tree) {
  const typeAt = (places) => state.doc.entities.find((entity) => overlaps(places[0], entity.mentions))?.type;
  const nodes = tree.map((node) => ({ ...node, hue: hue(typeAt(node.places)), choose: () => filterBy(node.name) }));
  const edges = tree.flatMap(({ parent, weight }, to) =>
    parent === null ? [] : [{ from: parent, to, label: weight.toFixed(2), kind: "", width: 0.6 + 4 * weight, choose() {} }]);
  light = (fact) => {
    for (const { drawn, places } of nodes) drawn?.classList.toggle("chosen", places.some((at) => isArgument(fact, at)));
  };
  return drawNetwork(nodes, edges);
}

function arcWeights(layer) {
  const holder = element("div");
  light = (fact) => {
    const arcs = fact?.arcs?.filter((arc) => arc[0] === layer);
    const hint = "Choose a predicted fact. An arc points at the token that reads, and is as thick as its weight.";
    replace(holder, [arcs?.length ? drawArcs(arcs, state.doc.characters, (at) => isArgument(fact, at)) : element("p", {}, hint)]);
  };
  return holder;
}

function isArgument(fact, at) {
  return Boolean(fact) && overlaps(at, [...mentionsOf(fact.head), ...mentionsOf(fact.tail)]);
}

function showDrawing() {
  const tabs = { Facts: factGraph }, trees = state.doc.trees ?? [];
  trees.forEach((tree, i) => (tabs[`Induced tree${trees.length > 1 ? ` ${i + 1}` : ""}`] = () => inducedTree(tree)));
  for (const [layer] of state.doc.facts[0]?.arcs ?? []) tabs[`Arc weights, layer ${layer + 1}`] = () => arcWeights(layer);
  if (!(state.tab in tabs)) state.tab = "Facts";
  byId("tabs").hidden = Object.keys(tabs).length < 2;
  replace(byId("tabs"), Object.keys(tabs).map((name) => {
    const click = () => { state.tab = name; showDrawing(); };
    return element("button", { "aria-pressed": name === state.tab, click }, name);
  }));
  replace(byId("canvas"), [tabs[state.tab]()]);
  light(state.fact);
}

// Scrolls one panel, and not a notebook around the page.
function reveal(node, panel) {
  const box = node?.getBoundingClientRect(), frame = panel.getBoundingClientRect();
  if (box && (box.top < frame.top + 36 || box.bottom > frame.bottom)) panel.scrollTop += box.top - frame.top - frame.height / 3;
}

function choose(fact) {
  state.fact = rows.has(fact) ? fact : null;
  const lit = state.fact
    ? { head: mentionsOf(fact.head), tail: mentionsOf(fact.tail), evidence: fact.evidence }
    : { head: [], tail: [], evidence: [] };
  for (const { at, node } of pieces) {
    for (const [role, places] of Object.entries(lit)) node.classList.toggle(role, overlaps(at, places));
  }
  for (const [own, row] of rows) row.setAttribute("aria-selected", own === state.fact);
  const best = (lit.evidence.length ? lit.evidence : lit.head).slice(0, 1);
  reveal(pieces.find(({ at }) => overlaps(at, best))?.node, byId("reading"));
  reveal(rows.get(state.fact), byId("listing"));
  light(state.fact);
}

function showFacts() {
  const facts = shownFacts();
  showTable(facts);
  showCounts(facts);
  showDrawing();
  choose(state.fact);
}

function showDocument(number) {
  state.doc = documents[number] ?? { text: "", entities: [], facts: [] };
  // Offsets count code points, where JavaScript's strings count UTF-16 units.
  state.doc.characters ??= Array.from(state.doc.text);
  state.fact = null;
  byId("document").selectedIndex = number;
  byId("previous").disabled = number <= 0;
  byId("next").disabled = number >= documents.length - 1;
  showText();
  showFacts();
  byId("reading").scrollTop = byId("listing").scrollTop = 0;
}

replace(byId("document"), documents.map((doc, i) =>
  element("option", {}, `${i + 1}. ${shortened(doc.id ?? doc.text.slice(0, 100), 50)} (${doc.facts.length})`)));
byId("documents").hidden = documents.length < 2;
byId("document").addEventListener("change", (event) => showDocument(event.target.selectedIndex));
byId("previous").addEventListener("click", () => showDocument(byId("document").selectedIndex - 1));
byId("next").addEventListener("click", () => showDocument(byId("document").selectedIndex + 1));
for (const id of ["search", "slider"]) byId(id).addEventListener("input", showFacts);
showDocument(0);
