apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: { type: object, required: [phase], properties: { phase: { type: string } } }
            spec:
              type: object
              required: [mode]
              properties:
                mode: { type: string, default: fast, enum: [fast, slow] }
                small: { type: integer, format: int32 }
                large: { type: integer, format: int64 }
                ratio: { type: number, minimum: 0, exclusiveMinimum: true, maximum: 1 }
                step: { type: number, multipleOf: 0.1 }
                even: { type: integer, multipleOf: 2 }
                flag: { type: boolean }
                port: { x-kubernetes-int-or-string: true }
                size:
                  x-kubernetes-int-or-string: true
                  anyOf: [{ type: integer }, { type: string }]
                  pattern: "^[0-9]+Gi$"
                word: { type: string, minLength: 2, maxLength: 3 }
                code: { type: string, pattern: '(?i)^[[:alpha:]\_]+\z' }
                letters: { type: string, pattern: '^\pL+$' }
                blob: { type: string, format: byte }
                when: { type: string, format: date-time }
                day: { type: string, format: date }
                v4: { type: string, format: ipv4 }
                v6: { type: string, format: ipv6 }
                range: { type: string, format: cidr }
                id: { type: string, format: uuid }
                odd: { type: string, format: unheard-of }
                maybe: { type: string, nullable: true }
                maybeMode: { type: string, nullable: true, enum: [a] }
                needs:
                  type: object
                  required: [plain, nullable]
                  properties: {
                    plain: { type: string },
                    nullable: { type: string, nullable: true },
                  }
                tags:
                  type: array
                  maxItems: 2
                  x-kubernetes-list-type: set
                  items: { type: string }
                filled: { type: array, items: { type: string, default: a } }
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: { type: integer }
                      protocol: { type: string, default: TCP }
                counts: { type: object, maxProperties: 1, additionalProperties: { type: integer } }
                loose: { type: object, additionalProperties: true }
                closed: { type: object }
                anything: { x-kubernetes-preserve-unknown-fields: true }
                open:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: { known: { type: object, properties: { a: { type: string } } } }
                openList:
                  type: array
                  x-kubernetes-preserve-unknown-fields: true
                  items: { type: object }
                embedded:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties: { data: { type: string } }
                source:
                  type: object
                  properties: {
                    git: { type: string },
                    url: { type: string },
                    old: { type: string },
                  }
                  oneOf: [{ required: [git] }, { required: [url] }]
                  not: { required: [old] }
