# It needs metrics-server. Without that, the two replicas stay as they are.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: corelet
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: corelet
  minReplicas: 2
  maxReplicas: 20
  metrics:
    # A replica answers on one core. At half of that, it can still take over from another.
    - type: Resource
      resource:
        name: cpu
        target:
          type: AverageValue
          averageValue: 500m
