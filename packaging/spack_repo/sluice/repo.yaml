repo:
  namespace: sluice
  api: v2.0
