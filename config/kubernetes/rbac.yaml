apiVersion: v1
kind: ServiceAccount
metadata:
  name: corelet
  namespace: kube-system
---
# `pods verified` also needs pods in the first rule.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: corelet
rules:
  - apiGroups: [""]
    resources: [namespaces, services]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: corelet
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: corelet
subjects:
  - kind: ServiceAccount
    name: corelet
    namespace: kube-system
