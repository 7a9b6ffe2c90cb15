// Places a graph's nodes: all repel, and links attract. The same graph always gives the same picture.

const ROUNDS = 300;

/** `links` are pairs of node numbers. Returns a point for each node, within the width and height. */
export function place(size, links, width, height) {
  const ideal = 1 / Math.sqrt(size);
  const points = Array.from({ length: size }, (_, number) => {
    const [radius, angle] = [Math.sqrt(number / size), number * 2.399963];
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  });
  const degree = points.map((_, number) => links.filter((link) => link.includes(number)).length);
  for (let round = 0; round < ROUNDS; round++) {
    const moves = points.map(({ x, y }) => ({ x: -x, y: -y }));
    const push = (a, b, force) => {
      const [x, y] = [points[a].x - points[b].x, points[a].y - points[b].y];
      const distance = Math.hypot(x, y) || 1e-3;
      const scale = force(distance) / distance;
      [moves[a].x, moves[a].y] = [moves[a].x + x * scale, moves[a].y + y * scale];
      [moves[b].x, moves[b].y] = [moves[b].x - x * scale, moves[b].y - y * scale];
    };
    for (let a = 0; a < size; a++) for (let b = 0; b < a; b++) push(a, b, (distance) => ideal ** 2 / distance);
    for (const [a, b] of links) push(a, b, (distance) => -distance / Math.min(degree[a], degree[b]));
    moves.forEach(({ x, y }, number) => {
      const scale = Math.min(0.2, (0.1 * (1 - round / ROUNDS)) / (Math.hypot(x, y) || 1));
      points[number].x += x * scale;
      points[number].y += y * scale;
    });
  }
  const fit = (axis, length) => {
    const values = points.map((point) => point[axis]);
    const [low, span] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
    return values.map((value) => (span > 1e-6 ? (value - low) / span : 0.5) * length);
  };
  const [xs, ys] = [fit("x", width), fit("y", height)];
  return points.map((_, number) => ({ x: xs[number], y: ys[number] }));
}
