# For `service_cidr auto`. It is a role of its own so that it can also be bound to kubeadm's service account, whose
# role each upgrade overwrites.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: corelet-service-cidr
rules:
  - apiGroups: [networking.k8s.io]
    resources: [servicecidrs]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: corelet-service-cidr
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: corelet-service-cidr
subjects:
  - kind: ServiceAccount
    name: corelet
    namespace: kube-system
