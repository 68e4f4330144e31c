# A pod with the default DNS settings, for `corelet explain --pod`.
apiVersion: v1
kind: Pod
metadata:
  name: demo
spec:
  containers:
    - { name: app, image: alpine }
