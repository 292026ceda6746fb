export const REFUSED = Symbol("refused");

export const HEAD = "apiVersion: example.com/v1\nkind: Probe\nmetadata: {name: probe}\n";
const json = (value: string) =>
  `{"apiVersion": "example.com/v1", "kind": "Probe", "metadata": {"name": "probe"}, "v": ${value}}`;
const yaml = (value: string) => `${HEAD}v: ${value}\n`;
const ANCHORS = `${HEAD}a: &a {k: a, p: 1, 80: a}\nb: &b {k: b, q: 2}\n`;

export function utf16(text: string, littleEndian: boolean): Uint8Array {
  const view = new DataView(new ArrayBuffer(text.length * 2));
  for (let i = 0; i < text.length; i++) view.setUint16(i * 2, text.charCodeAt(i), littleEndian);
  return new Uint8Array(view.buffer);
}

const same = (value: unknown, ...texts: string[]): [string, unknown][] =>
  texts.map((text) => [text, value]);

/** Scalars as written, and their values. */
export const SCALARS: [string, unknown][] = [
  ...same(true, "yes", "Yes", "YES", "on", "On", "ON", "y", "Y", "true", "True", "TRUE"),
  ...same(false, "no", "No", "NO", "off", "Off", "OFF", "n", "N", "false", "False", "FALSE"),
  ...same(null, "~", "null", "Null", "NULL", "", "!!null ~"),
  ...same(420, "0644", "0o644", "0O644", "+0644", "0_644", "!!int '0644'"),
  ...same(31, "0x1F", "0X1F", "0x_1f"),
  ...same(1000, "1_000", "1e3", "1E+3", "1_0e2", "1000_"),
  ...same(1, "+1", "1.", "!!float 1"),
  ...same(0, "0", "-0", "00", "1e-999"),
  ...same(0.5, ".5", "+.5", "00.5", ".5_0"),
  ["089", 89],
  ["-0x10", -16],
  ["0b101", 5],
  ["-0b101", -5],
  ["12e03", 12000],
  ["1.10", 1.1],
  ["9007199254740991", 9007199254740991],
  ["9007199254740993", 9007199254740993n],
  ["0x7FFFFFFFFFFFFFFF", 9223372036854775807n],
  ["-9223372036854775808", -9223372036854775808n],
  ["9223372036854775808", 2 ** 63],
  ["123456789012345678901234567890", 1.2345678901234568e29],
  ...["yEs", "nULL", "1e999", "e3", ".", "=", "1.2.3", "_1", "._5", "0x", "0o8", "0b2", "-.nan"]
    .concat("2001-12-14", "2001-12-14T21:59:43Z", "22:22", "0x1FFFFFFFFFFFFFFFF", "<<", "500m")
    .map((text): [string, unknown] => [text, text]),
  ...same("hi", "!!binary aGk=", "!!binary |\n  aG\n  k=", "!foo hi", "'hi'"),
  ...same("12", "!foo 12", "!!str 12", '"12"', "!!str\n  12"),
  ...same("", "!foo", "!!str"),
  ...same("\\/", "\\/", "'\\/'", '"\\\\/"'),
  ["!!bool yes", true],
  ["!!timestamp 2001-12-14", "2001-12-14"],
];

/** Whole files, and the field `v` of each object in them. */
export const FILES: [string | Uint8Array, unknown[] | typeof REFUSED][] = [
  [yaml(".inf"), REFUSED],
  [yaml("-.INF"), REFUSED],
  [yaml(".nan"), REFUSED],
  [yaml('"\\/"'), REFUSED],
  [yaml('"\\ud800"'), REFUSED],
  [yaml("!!int word"), REFUSED],
  [yaml("!!binary '*'"), REFUSED],
  [yaml("!foo {a: !bar [1]}"), [{ a: [1] }]],

  [`${ANCHORS}v: {<<: *a}`, [{ k: "a", p: 1, 80: "a" }]],
  [`${ANCHORS}v: {<<: [*a, *b]}`, [{ k: "a", p: 1, q: 2, 80: "a" }]],
  [`${ANCHORS}v:\n  k: own\n  80: own\n  <<: *a`, [{ k: "a", p: 1, 80: "a" }]],
  [`${ANCHORS}v:\n  <<: *a\n  k: own\n  80: own`, [{ k: "own", p: 1, 80: "own" }]],
  [`${ANCHORS}v:\n  q: 0\n  <<: *b\n  q: 3`, [{ k: "b", q: 3 }]],
  [`${ANCHORS}v:\n  <<: *a\n  k: own\n  <<: *b`, [{ k: "b", p: 1, q: 2, 80: "a" }]],
  [`${ANCHORS}v:\n  <<: *b\n  ? k\n  : q`, [{ k: "q", q: 2 }]],
  [`${ANCHORS}v:\n  k: own\n  !!merge <<: *b`, [{ k: "b", q: 2 }]],
  [`${ANCHORS}v:\n  !!merge <<: *b\n  k: own`, [{ k: "own", q: 2 }]],
  [`${ANCHORS}c: &c {<<: *b, q: 3}\nv:\n- <<: *c\n- *c`, [[{ k: "b", q: 3 }, { k: "b", q: 3 }]]],
  [`${ANCHORS}v: {"<<": *b}`, [{ "<<": { k: "b", q: 2 } }]],
  [yaml("{<<: {__proto__: 1}}"), [JSON.parse('{"__proto__": 1}')]],
  [yaml("{<<: text}"), REFUSED],
  [yaml("[&n 010, *n, &e , *e]"), [[8, 8, null, null]]],
  [yaml("&v [*v]"), REFUSED],
  [yaml("&v {<<: *v}"), REFUSED],

  [yaml("{a: {b: 1}, a: {c: 2}}"), [{ a: { c: 2 } }]],
  [yaml("{80: a, 0x10: b, 010: c, on: d, n: e, 1.50: f}"), [
    { 80: "a", 16: "b", 8: "c", true: "d", false: "e", 1.5: "f" },
  ]],
  [yaml("{__proto__: {a: 1}, toString: 2}"), [JSON.parse('{"__proto__":{"a":1},"toString":2}')]],
  [yaml("\n  a:\n  :b: {}\n  :c: 1"), [{ a: null, ":b": {}, ":c": 1 }]],
  [yaml("{'null': 1}"), [{ null: 1 }]],
  [yaml("\n  ~: a"), REFUSED],
  [yaml("{null: a}"), REFUSED],
  [yaml("\n  [a]: b"), REFUSED],
  [yaml("\n  ? - a\n  : b"), REFUSED],
  [yaml("{{ .Values.name }}"), REFUSED],

  [yaml("\n  a: [\n  1,\n  ]"), [{ a: [1] }]],
  [yaml('\n  a: "one\n  two"'), [{ a: "one two" }]],
  [yaml("|\n  a\n  ---\n  b"), ["a\n---\nb\n"]],
  [`${HEAD}v: |\n  a`, ["a\n"]],
  [`\uFEFF${yaml("é")}`, ["é"]],
  [`${yaml("|\n  a\n  b")}---\n${yaml("2")}`.replaceAll("\n", "\r\n"), ["a\nb\n", 2]],
  [utf16(`\uFEFF${yaml("é🚀")}`, true), ["é🚀"]],
  [utf16(`\uFEFF${yaml("é🚀")}`, false), ["é🚀"]],
  [utf16(yaml("1"), true), REFUSED],

  [`---\n\n---\n# note\n---\nnull\n---\n${yaml("1")}---\n`, [1]],
  [`${yaml("1")}---\n{}\n`, REFUSED],
  [`${yaml("1")}...\n---\n${yaml("2")}...\n`, [1, 2]],
  [`--- # note\n${yaml("1")}`, [1]],
  [`${yaml("1")}--- ${json("2")}\n`, REFUSED],
  [`%YAML 1.1\n---\n${yaml("1")}`, REFUSED],
  [`${yaml("&a 1")}---\n${yaml("*a")}`, REFUSED],

  [`${json("1")}${json("2")}\n${json("3")}`, [1, 2, 3]],
  [`${json("1")}\n---\n${json("2")}\n`, [1, 2]],
  [`${json("1")}\n---\n${yaml("2")}`, [1, 2]],
  [json('"\\/ \\ud83d\\ude80 } \\" \\\\"'), ['/ 🚀 } " \\']],
  [json("9007199254740993"), [9007199254740993n]],
  [json("[yes, 'a}', 010,]"), [[true, "a}", 8]]],
  [json("[yes, 010]"), [[true, 8]]],
  [`[${json("1")}]`, REFUSED],
  [json("1").slice(0, -1), REFUSED],

  [`{"apiVersion": "v1", "kind": "List", "items": [${json("1")}, ${json("2")}]}`, [1, 2]],
  ["apiVersion: example.com/v1\nkind: ProbeList\nitems:\n- metadata: {name: a}\n  v: 1\n", [1]],
  [yaml("1").replace("Probe", "AllowList"), [1]],
];
