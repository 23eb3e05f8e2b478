# Two pods, each held to one of the four replicas of time-slicing-config.yaml. Put your own image and command in their place.
apiVersion: batch/v1
kind: Job
metadata:
  name: elastic-limited
spec:
  completions: 2
  parallelism: 2
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsUser: 1000
        runAsNonRoot: true
      containers:
        - name: work
          image: libelastic:local
          # `elastic run` ends the pod if a limit is wrong, where the library alone would say so and run on.
          command: [elastic, run, --, elastic, doctor, workload, --warm-up-ms, "60000"]
          env:
            - name: ELASTIC_COMPUTE_LIMIT
              value: 25%
            # Less than a quarter, since each process's CUDA context takes memory that is not counted.
            - name: ELASTIC_MEMORY_LIMIT
              value: 22%
            # The pod's processes have the limits in common, and its usage goes by this name.
            - name: ELASTIC_JOB
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: ELASTIC_CACHE_DIR
              value: /tmp/libelastic-cache
          resources:
            limits:
              nvidia.com/gpu.shared: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
