// This module positions boxes that have been assigned to layers, so that frequent edges run
// straight down. Each box has a wish: the weighted mean of the positions that would make its
// edges vertical. The layers are ordered by those wishes, and are then swept up and down a few
// times. Each sweep moves the boxes as near to their wishes as they can get without
// overlapping.

/**
 * A box, or a lane that edges run through if it has no width.
 * @typedef {object} Item
 * @property {number} width
 * @property {number} height
 * @property {number} entry where edges come in, from its left
 * @property {number} layer
 * @property {number} x
 * @property {number} y
 * @property {Link[]} above
 * @property {Link[]} below
 */

/**
 * An edge between adjacent layers, which leaves its upper item at a port.
 * @typedef {{from: Item, port: number, to: Item, weight: number}} Link
 */

/**
 * @param {number} width
 * @param {number} height
 * @returns {Item}
 */
export function newItem(width, height, entry = width / 2) {
  return { width, height, entry, layer: 0, x: 0, y: 0, above: [], below: [] };
}

/** @param {Link} link */
export function connect(link) {
  link.from.below.push(link);
  link.to.above.push(link);
}

/** @param {{value: number, weight: number}[]} votes */
function mean(votes) {
  const weight = votes.reduce((sum, vote) => sum + vote.weight, 0);
  return { value: votes.reduce((sum, vote) => sum + vote.value * vote.weight, 0) / weight, weight };
}

/**
 * Returns the position of an item's left edge that would best straighten its links on one side.
 * @param {Item} item
 * @param {"above" | "below"} side
 */
function wish(item, side) {
  const votes = item[side].map((link) => ({
    value: side === "above" ? link.from.x + link.port - item.entry : link.to.x + link.to.entry - link.port,
    weight: link.weight,
  }));
  return votes.length > 0 ? mean(votes) : { value: item.x, weight: 1e-3 };
}

/**
 * Moves a layer's items as near to their wishes as their order allows: neighbours
 * that would overlap move as one, to the weighted mean of their wishes.
 * @param {Item[]} layer
 * @param {"above" | "below"} side
 */
function settle(layer, side) {
  /** @type {{value: number, weight: number, size: number}[]} */
  const pools = [];
  let packed = 0;
  const offsets = layer.map((item, i) => {
    const isLanes = item.width === 0 && layer[i + 1]?.width === 0;
    const offset = packed;
    packed += item.width + (isLanes ? 13 : 24);
    return offset;
  });
  layer.forEach((item, i) => {
    const { value, weight } = wish(item, side);
    let pool = { value: value - offsets[i], weight, size: 1 };
    while (pools.length > 0 && pools[pools.length - 1].value > pool.value) {
      const [earlier] = pools.splice(-1);
      pool = { ...mean([earlier, pool]), size: earlier.size + pool.size };
    }
    pools.push(pool);
  });
  const shifts = pools.flatMap((pool) => new Array(pool.size).fill(pool.value));
  layer.forEach((item, i) => {
    item.x = shifts[i] + offsets[i];
  });
}

/**
 * Orders each layer, and gives each item its place. It returns the size of it all, and the bottom of each layer.
 * @param {Item[][]} layers
 */
export function place(layers) {
  for (const layer of layers) {
    const middle = new Map(layer.map((item) => [item, wish(item, "above").value + item.entry]));
    layer.sort((a, b) => Number(middle.get(a)) - Number(middle.get(b)));
    settle(layer, "above");
  }
  for (let round = 0; round < 3; round++) {
    layers.toReversed().forEach((layer) => settle(layer, "below"));
    layers.forEach((layer) => settle(layer, "above"));
  }
  const items = layers.flat();
  const left = items.reduce((least, item) => Math.min(least, item.x), Infinity);
  let width = 0;
  for (const item of items) {
    item.x -= left;
    width = Math.max(width, item.x + item.width);
  }
  let top = 0;
  const bottoms = layers.map((layer) => {
    const bottom = top + layer.reduce((most, item) => Math.max(most, item.height), 0);
    let slant = 0;
    for (const item of layer) {
      item.y = top;
      slant = item.below.reduce((most, link) => Math.max(most, Math.abs(link.to.x + link.to.entry - item.x - link.port)), slant);
    }
    top = bottom + Math.min(34 + slant / 12, 90);
    return bottom;
  });
  return { width, height: bottoms[bottoms.length - 1], bottoms };
}
