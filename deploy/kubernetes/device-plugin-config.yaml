# For the chart of NVIDIA's device plugin: --set config.name=nvidia-plugin-mps
apiVersion: v1
kind: ConfigMap
metadata:
  name: nvidia-plugin-mps
  namespace: nvidia-device-plugin
data:
  config: |
    version: v1
    sharing:
      mps:
        renameByDefault: true
        resources:
          - name: nvidia.com/gpu
            replicas: 2
