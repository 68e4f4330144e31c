# Cluster DNS, whole: kubectl apply -k config/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kube-system
labels:
  - pairs:
      app.kubernetes.io/name: corelet
resources:
  - rbac.yaml
  - rbac-service-cidr.yaml
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml
  - autoscaler.yaml
configMapGenerator:
  - name: corelet
    files: [Corefile]
    options:
      # `reload` follows the file, so an edit needs no new pods.
      disableNameSuffixHash: true
