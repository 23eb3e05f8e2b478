# For the chart of NVIDIA's device plugin: --set config.name=nvidia-plugin-time-slicing
apiVersion: v1
kind: ConfigMap
metadata:
  name: nvidia-plugin-time-slicing
  namespace: nvidia-device-plugin
data:
  config: |
    version: v1
    sharing:
      timeSlicing:
        renameByDefault: true
        # Two replicas may be of one GPU or of two, so no limit would suit a pod that asked for both.
        failRequestsGreaterThanOne: true
        resources:
          - name: nvidia.com/gpu
            replicas: 4
