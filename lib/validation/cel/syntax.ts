// The library lacks optional values, loops over two variables and a cost limit. This file rewrites
// a rule into plain CEL that has them, with the help of functions whose names start with `__`.

import type { Untyped } from "../../core/object.ts";
import { cel, Unsupported } from "../libraries.ts";
import { environment } from "./environment.ts";

/** A node of the library's syntax tree. */
type Expr = Untyped;

const withPair = (body: string): string => `cel.bind(_1, __it[0], cel.bind(_2, __it[1], ${body}))`;

/** Methods, by name and number of arguments. `_0` is the receiver, and `_1` the first argument. */
const MACROS: Record<string, string> = {
  "bind/3": "[_2].map(_1, _3)[0]",
  "or/1": "cel.bind(__it, _0, __it.hasValue() ? __it : _1)",
  "orValue/1": "cel.bind(__it, _0, __it.hasValue() ? __it.value() : _1)",
  "optMap/2": "_0.optFlatMap(_1, optional.of(_2))",
  "optFlatMap/2": "cel.bind(__it, _0, __it.hasValue() ? cel.bind(_1, __it.value(), _2) : __it)",
  "all/3": `__pairs(_0).all(__it, ${withPair("_3")})`,
  "exists/3": `__pairs(_0).exists(__it, ${withPair("_3")})`,
  "exists_one/3": `__pairs(_0).exists_one(__it, ${withPair("_3")})`,
  "existsOne/3": "_0.exists_one(_1, _2, _3)",
  "transformList/3": "_0.transformList(_1, _2, true, _3)",
  "transformList/4": `__pairs(_0).map(__it, ${withPair("_3")}, ${withPair("_4")})`,
  "transformMap/3": "_0.transformMap(_1, _2, true, _3)",
  "transformMap/4": "_0.transformMapEntry(_1, _2, _3, {_1: _4})",
  "transformMapEntry/3": "_0.transformMapEntry(_1, _2, true, _3)",
  "transformMapEntry/4": "__merge(_0.transformList(_1, _2, _3, _4))",
};

const TEXT = /\bb?r("""|'''|"|')[^]*?\1|("""|'''|"|')(?:\\[^]|[^\\])*?\2|\/\/.*/;
const TEXT_OR_OPTIONAL = new RegExp(`${TEXT.source}|\\.\\s*\\?\\s*(\\w+)|([[,{])\\s*\\?`, "gi");
// The parser refuses `?x`. A conditional can stand before any x, with no bracket to close.
const MARK = "__optional ? 0 : ";

/** The syntax tree of a rule, in the CEL that the library can run. */
export function parseRule(source: string): Expr {
  const marked = source.replace(
    TEXT_OR_OPTIONAL,
    (text, _raw, _quote, field, opener) =>
      field ? `[${MARK}"${field}"]` : opener ? opener + MARK : text,
  );
  try {
    return rewrite(cel().parse(marked).expr);
  } catch (cause) {
    throw cause instanceof Unsupported ? cause : new Unsupported("it cannot be parsed", { cause });
  }
}

export function mentions(tree: Expr, variable: string): boolean {
  if (typeof tree !== "object" || tree === null) return false;
  return nameOf(tree) === variable || Object.values(tree).some((part) => mentions(part, variable));
}

function rewrite(expr: Expr): Expr {
  const { case: kind, value } = expr?.exprKind ?? {};
  if (kind === "callExpr") return rewriteCall(value);
  // `google.protobuf.Duration` is the name of a type.
  if (kind === "selectExpr" && !/^google(\.|$)/.test(nameOf(value.operand))) {
    const key = node("constExpr", { constantKind: { case: "stringValue", value: value.field } });
    return call(value.testOnly ? "__has" : "__get", rewrite(value.operand), key);
  }
  if (kind === "listExpr" && value.elements.some(unmarked)) {
    const items = value.elements.map((item: Expr) => unmarked(item) ?? call("optional.of", item));
    return rewrite(call("optional.unwrap", list(items)));
  }
  if (kind === "structExpr" && value.entries.some((it: Expr) => unmarked(it.keyKind.value))) {
    const maps = value.entries.map(({ keyKind: { value: key }, value }: Expr) =>
      unmarked(key)
        ? fill("_1.optMap(__value, {_0: __value}).orValue({})", [unmarked(key), value])
        : fill("{_0: _1}", [key, value])
    );
    return rewrite(call("__merge", list(maps)));
  }
  const copy = mapChildren(expr, rewrite);
  if (kind === "comprehensionExpr") {
    copy.exprKind.value.loopCondition = call("__step", copy.exprKind.value.loopCondition);
  }
  return copy;
}

function rewriteCall({ function: name, target, args }: Expr): Expr {
  const macro = target && MACROS[`${name}/${args.length}`];
  if (macro) return rewrite(fill(macro, [target, ...args]));
  if (name === "_[_]") {
    const key = unmarked(args[1]);
    return call(key ? "__find" : "__get", rewrite(args[0]), rewrite(key ?? args[1]));
  }
  // This is how `map` and `filter` collect, which would nest as deep as the list is long.
  if (name === "_+_" && nameOf(args[0]) === "@result") name = "__collect";
  const qualified = `${nameOf(target)}.${name}`;
  const { funcs } = environment();
  if (funcs.find(qualified)) return call(qualified, ...args.map(rewrite));
  const isKnown = [...funcs.find(name) ?? []].some((overload) =>
    overload.arguments.length === args.length && !overload.target === !target
  );
  if (!isKnown && /^[a-z]/i.test(name)) throw new Unsupported(`Keelson has no function ${name}`);
  if (!target) return call(name, ...args.map(rewrite));
  const receiver = call("__read", rewrite(target));
  return node("callExpr", { function: name, target: receiver, args: args.map(rewrite) });
}

/** A template, with the operands in place of `_0`, `_1` and so on. */
function fill(template: string, operands: Expr[]): Expr {
  const operand = (name: string): Expr => /^_\d$/.test(name) && operands[Number(name[1])];
  const substitute = (part: Expr): Expr => {
    // The variable of a loop is a bare name.
    if (typeof part === "string") return nameOf(operand(part)) || part;
    return operand(nameOf(part)) || mapChildren(part, substitute);
  };
  return substitute(cel().parse(template).expr);
}

/** The x of what was written `?x`. */
function unmarked({ exprKind: { value } }: Expr): Expr | undefined {
  return nameOf(value.args?.[0]) === "__optional" ? value.args[2] : undefined;
}

/** `a` or `a.b`, or nothing if the expression is more than a name. */
function nameOf(expr: Expr): string {
  const { case: kind, value } = expr?.exprKind ?? {};
  const parent = kind === "selectExpr" && nameOf(value.operand);
  return kind === "identExpr" ? value.name : parent ? `${parent}.${value.field}` : "";
}

function mapChildren(part: Expr, change: (child: Expr) => Expr): Expr {
  if (Array.isArray(part)) return part.map((child) => change(child));
  if (part?.constructor !== Object) return part;
  return Object.fromEntries(Object.entries(part).map(([key, child]) => [key, change(child)]));
}

const node = (kind: string, value: object): Expr => ({ id: 0n, exprKind: { case: kind, value } });
const call = (name: string, ...args: Expr[]): Expr => node("callExpr", { function: name, args });
const list = (elements: Expr[]): Expr => node("listExpr", { elements, optionalIndices: [] });
