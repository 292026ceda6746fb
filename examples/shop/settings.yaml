apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  CURRENCY: EUR
---
apiVersion: v1
kind: Secret
metadata:
  name: database
  namespace: shop
stringData:
  PASSWORD: only-an-example
