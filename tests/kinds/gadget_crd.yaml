apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: gadgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Gadget, plural: gadgets }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: A thing with a size.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [size, mode]
              properties:
                size: { type: integer, description: How many parts it has. }
                mode: { type: string, enum: [fast, safe], default: safe }
                port: { x-kubernetes-int-or-string: true }
                owner: { type: string, nullable: true }
                _hidden: { type: boolean }
                marker: { type: object }
                colours: { type: array, items: { type: string, enum: [red, blue] } }
                weights: { type: object, additionalProperties: { type: number } }
                values: { type: object, x-kubernetes-preserve-unknown-fields: true }
                anything: { x-kubernetes-preserve-unknown-fields: true }
                partly:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    known: { type: integer, default: 1 }
                template:
                  type: object
                  x-kubernetes-embedded-resource: true
                  properties:
                    data: { type: object, additionalProperties: { type: string } }
            status:
              type: object
              properties:
                phase: { type: string, enum: [Pending, Ready] }
