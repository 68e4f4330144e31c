# Only the pods carry k8s-app=kube-dns. kubeadm takes a Deployment with that label for CoreDNS.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: corelet
spec:
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: corelet
  template:
    metadata:
      labels:
        app.kubernetes.io/name: corelet
        k8s-app: kube-dns
    spec:
      serviceAccountName: corelet
      priorityClassName: system-cluster-critical
      # The node's resolv.conf. The cluster's would lead back here.
      dnsPolicy: Default
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: corelet
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: corelet
          image: corelet:dev
          imagePullPolicy: IfNotPresent
          args: [-conf, /etc/corelet/Corefile]
          ports:
            - { name: dns, containerPort: 53, protocol: UDP }
            - { name: dns-tcp, containerPort: 53, protocol: TCP }
            - { name: metrics, containerPort: 9153, protocol: TCP }
          livenessProbe:
            httpGet: { path: /health, port: 8080 }
            initialDelaySeconds: 60
            timeoutSeconds: 5
            failureThreshold: 5
          readinessProbe:
            httpGet: { path: /ready, port: 8181 }
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: { cpu: 100m, memory: 70Mi }
            limits: { memory: 170Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [NET_BIND_SERVICE]
          volumeMounts:
            - name: config
              mountPath: /etc/corelet
              readOnly: true
      volumes:
        - name: config
          projected:
            sources:
              - configMap: { name: corelet }
              - configMap: { name: corelet-custom, optional: true }
