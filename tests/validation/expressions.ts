/** CEL expressions, each with the schema of `self` and values for it. The server gives the result. */

const text = (format?) => ({ type: "string", maxLength: 64, format });
const INT = { type: "integer" };
const DOUBLE = { type: "number" };
const list = (items, others?) => ({ type: "array", maxItems: 5, items, ...others });
const map = (values) => ({ type: "object", maxProperties: 5, additionalProperties: values });
const object = (properties, others?) => ({ type: "object", properties, ...others });
const pair = (schema) => object({ a: schema, b: schema });
const words = (all) => all.trim().split(/\s+/);
const pairsOf = (values) => values.flatMap((a) => values.map((b) => ({ a, b })));
const calls = (receiver, methods) => words(methods).map((name) => `${receiver}.${name}()`);

const IPS = words(`0.0.0.0 127.0.0.9 169.254.1.1 224.0.0.5 224.0.1.5 255.255.255.255 10.0.0.1
  010.0.0.1 10.0.0.256 1.2.3 :: ::1 1:: fe80::1 febf::1 fec0::1 fe80::1%eth0 ff02::1 ff12::1 ff05::1
  2001:DB8::1 2001:db8:0:0:1:0:0:1 1:2:3:4:5:6:7:: 1:0:3:4:5:6:7:8 ::ffff:1.2.3.4 ::ffff:102:304
  ::1.2.3.4 64:ff9b::1.2.3.4 0:0:0:0:0:ffff::1 ::: 12345:: [::1] a`);
const CIDRS = words(`10.0.0.0/8 10.1.2.3/8 10.1.0.0/16 0.0.0.0/0 10.0.0.1/32 10.0.0.0/33 10.0.0.0/08
  10.0.0.1 ::/0 2001:db8::1/32 2001:db8::/127 ::/129 ::ffff:1.2.3.4/120 /8`);
const URLS = [
  ...words(`https://example.com HTTP://Example.com:80/a/b?x=1&x=2&y#top http://[::1]:8080/ /a/b
    http://u:p@h/ http://h:/ http://h:x/ http://h/%zz http://h/a%2Fb http://h/é?x=%C3%A9+1 a/b
    example.com example.com:80 mailto:a@b //h/p http:// http:/p ://h 1a://h http://h#top http://[::1
    http://h/a#b http://h/{a} http://h_1/ http://h|/ http://é/ http://%41/ file:///a s3://b/k *
    http://u^@h http://a:b:80 http://h?x=1;y=2 http://h/?x=%zz http://[1.2.3.4]/ http://h/(a)|`),
  ...["", "http://a b/", "http://h/a b", "http://h/\n", " http://h"],
];
const QUANTITIES = words(`0 1 -1 +2 1.0 1.5 1.5k 1000m 50m 1n 1Ki 1.5Gi 1Gi 99Ti 100Ti 1Pi 1e3 1e-3
  10E 9G .5 1. 1gi 1GB Gi a`);
const VERSIONS = words(`1.2.3 v1.2.3 1.2 v1 01.02.03 1.2.3-rc.1 1.2.3-01 1.2.3-a..b 1.2.3+b.1 1.2.3+
  1.2-rc 1.2.3.4 00.0.0 1.0.03-x a`);
const NAMES = [
  ...words(`a a-b a- -a - 1a A a.b a.b- a_b x.io/Name x/y/z /a 2030-01-31 2030-02-30 aGk= aGk
    2030-01-31T12:00:00Z 123e4567-e89b-12d3-a456-426614174000 http://a`),
  ...["", "a".repeat(63), "a".repeat(64)],
];
const FORMATS = words(`dns1123Label dns1123Subdomain dns1035Label qualifiedName dns1123LabelPrefix
  dns1123SubdomainPrefix dns1035LabelPrefix labelValue uri uuid byte date datetime`);
const SET = list(INT, { "x-kubernetes-list-type": "set" });
const KEYED = list(object({ k: INT, v: INT }, { required: ["k"] }), {
  "x-kubernetes-list-type": "map",
  "x-kubernetes-list-map-keys": ["k"],
});
const NESTED = object({ a: object({ b: INT, l: list(INT) }), n: { ...INT, nullable: true } });

export const EXPRESSIONS = {
  "IP addresses": [text(), IPS, [
    ...["isIP(self)", "ip(self)", "ip.isCanonical(self)", "ip(self) == ip('0::1')"],
    ...calls("ip(self)", "family isUnspecified isLoopback isLinkLocalMulticast"),
    ...calls("ip(self)", "isLinkLocalUnicast isGlobalUnicast"),
    "cidr('10.0.0.0/8').containsIP(self)",
    "cidr('fe80::/10').containsIP(ip(self))",
    "[self].all(ip, isIP(ip) && ip.size() > 3)",
  ]],
  "CIDRs": [text(), CIDRS, [
    ...["isCIDR(self)", "cidr(self)", "cidr(self) == cidr(self).masked()"],
    ...calls("cidr(self)", "ip masked prefixLength"),
    "cidr(self).containsCIDR('10.1.0.0/16')",
    "cidr('10.0.0.0/9').containsCIDR(cidr(self))",
  ]],
  "URLs": [text(), URLS, [
    "isURL(self)",
    ...calls("url(self)", "getScheme getHost getHostname getPort getEscapedPath"),
    "url(self).getQuery().size()",
    "url(self).getQuery()['x'][0]",
  ]],
  "quantities": [text(), QUANTITIES, [
    ...["isQuantity(self)", "sign(quantity(self))", "quantity(self) == quantity('1')"],
    ...calls("quantity(self)", "isInteger asInteger"),
    "quantity(self).asApproximateFloat() > 1.25",
    "quantity(self).isLessThan(quantity('1Ki'))",
    "quantity(self).isGreaterThan(quantity('1Ki'))",
    "quantity(self).add(1).sub(quantity('500m')).compareTo(quantity('1.5'))",
    "quantity(self).add(quantity('1k')).sub(1).asInteger()",
  ]],
  "versions": [text(), VERSIONS, [
    ...["isSemver(self)", "isSemver(self, true)", "semver(self) == semver('1.2.3')"],
    ...calls("semver(self, true)", "major minor patch"),
  ]],
  "the order of versions": [
    pair(text()),
    pairsOf(words("1.0.0 1.10.0 1.9.0 1.0.0-a 1.0.0-a.2 1.0.0-a.10 1.0.0-a.b 1.0.0+b")),
    words("compareTo isLessThan isGreaterThan").map((it) => `semver(self.a).${it}(semver(self.b))`),
  ],
  "formats": [text(), [...NAMES, "uuid"], [
    ...FORMATS.map((name) => `format.${name}().validate(self).hasValue()`),
    "format.named(self).hasValue()",
    "format.labelValue().validate(self).orValue([]).size() > 0",
  ]],
  "patterns": [text(), ["", "a1b22", "baac", "a\n", "É.", "\u00a0"], [
    ...["self.matches('^a$')", "matches(self, r'(?i)é\\Q.\\E')", "self.matches('^\\\\s')"],
    ...["self.find('[0-9]+')", "self.findAll('[0-9]+', 1).size()", "self.findAll('a*').size()"],
    "self.matches('[?.]?a') // .?a",
  ]],
  "text": [text(), [
    "",
    "a,b,c",
    " Ab ",
    "é😀b",
    "12",
    "-3",
    "0x1",
    "1e2",
    "1.5",
    "1h30m",
    "true",
    "ab",
  ], [
    ...words(`self.split(',').size() self.split(',',2)[1] self.split('').size() self.size()
      self.split(',',0).size() self.split(',',-1).size() self.replace(',','$&') self.charAt(2)
      self.replace(',','',1) self.replace(',','',-1) self.replace('','-') self.substring(2)
      self.substring(1,3) self.indexOf('b') self.indexOf('b',1) self.lastIndexOf('b') self.trim()
      self.lastIndexOf('b',2) self.indexOf('',2) self.lowerAscii() self.upperAscii() int(self)
      uint(self) double(self) bool(self) duration(self) size(strings.quote(self))
      '%s:%d'.format([self,1])`),
  ]],
  "lists": [list(INT), [[], [1], [1, 2, 2], [3, 1, 2]], [
    ...calls("self", "isSorted sum min max"),
    ...["self.indexOf(2)", "self.lastIndexOf(2)", "self[1]", "2 in self", "self == [1, 2, 3]"],
    ...["sets.contains(self, [1, 2])", "sets.equivalent(self, [2, 1])", "(self + [1]).size()"],
    ...["sets.intersects(self, [2])", "self.first().orValue(0)", "self.last().orValue(0)"],
    ...["self.map(x, x * 2).filter(x, x > 2).sum()", "self.exists_one(x, x == 2)"],
    ...["self.all(i, x, i < x)", "self.exists(i, x, i == x)", "self.existsOne(i, x, x == 2)"],
    "self.all(x, 1 / (x - 3) > 0 && x != 1)",
    "self.all(i, x, self.all(j, y, i == j || x != y))",
    "self.transformList(i, x, i * x).sum()",
    "self.transformList(i, x, i > 0, x).sum()",
    "self.transformMap(i, x, x > 1, x + 1)[1]",
    "self.transformMapEntry(i, x, {x: i}).size()",
    "self[?2].orValue(-1)",
    "[?self[?1], 7, ?self[?2]].size()",
    "{?'a': self[?1], 'b': 1}.size()",
    "optional.unwrap([self[?0], self[?1]]).size() + [self[?0]].unwrapOpt().size()",
    "optional.ofNonZeroValue(self).hasValue()",
    "optional.ofNonZeroValue(size(self)).hasValue()",
  ]],
  "lists of text": [list(text()), [[], ["b", "a"]], [
    "self.join()",
    "self.join('-')",
    "self.min()",
  ]],
  "doubles": [list(DOUBLE), [[], [1, 2], [0.5]], [
    "self.sum() + 0.25",
    "self[0] / 4.0",
    "self[0] < 1",
  ]],
  "sets": [pair(SET), pairsOf([[1, 2], [2, 1], [3]]), [
    "self.a == self.b",
    "[1, 2] == self.a",
    "size(self.a + self.b)",
  ]],
  "keyed lists": [
    pair(KEYED),
    pairsOf([[{ k: 1, v: 1 }, { k: 2 }], [{ k: 2 }, { k: 1, v: 1 }], [{ k: 1, v: 5 }]]),
    ["self.a == dyn(self.b)", "size(self.a + dyn(self.b))", "(self.a + dyn(self.b))[0].v"],
  ],
  "maps": [map({ ...INT, nullable: true }), [{}, { a: 1, "b-c": 2 }, { a: null }], [
    ...["has(self.a)", "'a' in self", "self['b-c']", "self.size()", "has(self.b__dash__c)"],
    ...["self.all(k, k == 'a')", "self.exists(k, v, v == 2)", "self.?a.hasValue()"],
    "self.transformMap(k, v, k)['a']",
  ]],
  "optional and null fields": [NESTED, [{}, { a: {}, n: null }, { a: { b: 0, l: [4] }, n: 1 }], [
    ...["has(self.n)", "self.n", "self.?n.hasValue()", "has(self.a.b)", "has(self.?a.b)"],
    ...["self.?a.b.orValue(9)", "self.a.?b.orValue(9)", "self.?a.?l[?0].orValue(9)"],
    ...["self.?a.l[0].value()", "self.?n == optional.of(1)", "self.?n.orValue(self.a.b)"],
    ...["self.?n.or(self.?a.b).hasValue()", "self.?n.optMap(n, n + 1).orValue(0)"],
    ...["self.?a.optFlatMap(a, a.?b).hasValue()", "self.a.b == 0 || true"],
  ]],
  "escaped names": [
    object(Object.fromEntries(words("a-b a.b a/b a__b namespace if").map((key) => [key, INT]))),
    [{}, { "a-b": 1, "a.b": 2, "a/b": 3, a__b: 4, namespace: 5, if: 6 }],
    words("a__dash__b a__dot__b a__slash__b a__underscores__b __namespace__ namespace __if__")
      .flatMap((name) => [`self.${name}`, `self.?${name}.hasValue()`]),
  ],
  "int-or-string": [{ "x-kubernetes-int-or-string": true, maxLength: 9 }, [1, "1", "5%"], [
    ...["type(self) == int", "type(self) == string", "self == 1", "self < 2", "int(self)"],
    "self.endsWith('%')",
  ]],
  "large integers": [INT, [2n ** 63n - 1n, 2 ** 53, 0], ["self + 1", "self - 1", "7 % self"]],
  "durations": [text("duration"), ["90s", "1.5h", "-1m", "0", "2d", "1 week", "3 hours 5m"], [
    ...["self", "self > duration('1h')", "[self, self].sum()", "self.getMinutes()"],
    "type(self) == google.protobuf.Duration",
  ]],
  "times": [text("date-time"), ["2030-01-31T12:00:00Z", "2030-01-31T23:00:00.5-02:00"], [
    ...["int(self)", "self.getDate()", "self + duration('1h') > timestamp('2030-02-01T00:00:00Z')"],
  ]],
  "dates": [text("date"), ["2030-01-31"], ["int(self)", "self.getFullYear()"]],
  "bytes": [text("byte"), ["aGk=", "w6k="], ["self.size()", "self == b'hi'", "self"]],
};
