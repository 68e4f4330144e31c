apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: corelet
spec:
  maxUnavailable: 1
  # A pod that serves nothing should not hold a node's drain up.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: corelet
