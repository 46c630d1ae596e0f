// The fields that a map can show, and a first choice among them.
/* global call */
/* exported chooseMapFields, isNumeric, mapFieldsOf, nameOfField */

/** @typedef {Field & {kind: string, count: number}} MapField `count` entities have it. */

/** @param {Field} field */
const nameOfField = ({ type, path }) => (/^[^[]/.test(path) ? `${type}.${path}` : type + path);

/** @param {string} kind */
const isNumeric = kind => ["int", "real", "enum", "bool"].includes(kind);

/**
 * @param {TypeInfo[]} types
 * @returns {MapField[]}
 */
const mapFieldsOf = types => types
  .filter(({ role, name }) => ["component", "derived"].includes(role) && !name.startsWith("keel_"))
  .flatMap(({ name, count, fields }) => fields.filter(field => isNumeric(field.kind))
    .map(({ path, kind }) => ({ type: name, path, kind, count })));

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} score
 * @returns {T | undefined} The first of the best.
 */
const bestOf = (items, score) => [...items].sort((a, b) => score(b) - score(a))[0];

/**
 * Prefers an x and the y after it in a type whose name suggests a position, and colours by a label.
 * @param {MapField[]} fields
 * @returns {Promise<(MapField | undefined)[]>} Across, up and colour.
 */
async function chooseMapFields(fields) {
  const used = fields.filter(field => field.count);
  const numbers = used.filter(({ kind }) => kind === "int" || kind === "real");
  const pairs = numbers.slice(1).map((y, i) => ({ x: numbers[i], y }));
  const pair = bestOf(pairs, ({ x, y }) =>
    100 * Number(x.type === y.type) +
    200 * Number(/(x|\[0\])$/i.test(nameOfField(x)) && /(y|\[1\])$/i.test(nameOfField(y))) +
    50 * Number(/pos|loc|transform|translat|place|coord|cell/i.test(nameOfField(x))) +
    Math.log2(Math.min(x.count, y.count)));
  const { x, y } = pair ?? { x: numbers[0], y: numbers[0] };
  if (!x) return [x, y, undefined];
  // Some of the entities on the map tell which other types they have.
  const { rows } = await call("search", { text: JSON.stringify(x.type), from: 0, limit: 100 });
  const owners = (/** @type {string} */ type) =>
    rows.filter(({ types }) => types.includes(type) && types.includes(x.type)).length;
  const others = used.filter(({ type }) => type !== x.type && type !== y.type && owners(type));
  const colour = bestOf(others, ({ type, kind, path }) =>
    Math.log2(owners(type)) + (kind === "enum" ? 4 : path ? 0 : 2));
  return [x, y, colour];
}
