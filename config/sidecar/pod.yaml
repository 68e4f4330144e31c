# An application with Corelet beside it. The Corefile comes from a ConfigMap:
#   kubectl create configmap corelet-sidecar --from-file=config/sidecar/Corefile
apiVersion: v1
kind: Pod
metadata:
  name: app-with-corelet
spec:
  # Any other policy puts another nameserver first.
  dnsPolicy: None
  dnsConfig:
    # One only: musl asks all nameservers at once, and believes the first reply.
    nameservers: [127.0.0.1]
    # "default" is this pod's namespace.
    searches: [default.svc.cluster.local, svc.cluster.local, cluster.local]
    options:
      - { name: ndots, value: "5" }
  initContainers:
    # With this restartPolicy it is up before the application starts, and stops after it.
    - name: corelet
      image: corelet:dev
      imagePullPolicy: IfNotPresent
      restartPolicy: Always
      args: [-conf, /etc/corelet/Corefile]
      startupProbe:
        httpGet: { path: /health, port: 15353 }
        periodSeconds: 1
        failureThreshold: 30
      livenessProbe:
        httpGet: { path: /health, port: 15353 }
        timeoutSeconds: 5
      resources:
        requests: { cpu: 10m, memory: 70Mi }
        limits: { memory: 170Mi }
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        seccompProfile: { type: RuntimeDefault }
        capabilities:
          drop: [ALL]
          add: [NET_BIND_SERVICE]
      volumeMounts:
        - { name: corefile, mountPath: /etc/corelet, readOnly: true }
  containers:
    # Put your application here.
    - name: app
      image: busybox:1.37
      command: [sleep, "86400"]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        allowPrivilegeEscalation: false
        seccompProfile: { type: RuntimeDefault }
        capabilities:
          drop: [ALL]
  volumes:
    - name: corefile
      configMap: { name: corelet-sidecar }
