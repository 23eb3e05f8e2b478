# Two pods that are planned together on one GPU. Put your own images and commands in their place.
apiVersion: batch/v1
kind: Job
metadata:
  name: elastic-first
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        libelastic/group: example
    spec:
      restartPolicy: Never
      securityContext:
        # MPS serves one user at a time, and only one user's processes are planned together.
        runAsUser: 1000
        runAsNonRoot: true
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  libelastic/group: example
      containers:
        - name: first
          image: libelastic:local
          command: [elastic, run, --share, --, elastic, doctor, workload, --warm-up-ms, "60000"]
          env:
            # The plugin gives all its MPS clients on a node one /dev/shm. Mount nothing over it.
            - name: ELASTIC_STATUS_DIR
              value: /dev/shm/libelastic-1000
            - name: ELASTIC_CACHE_DIR
              value: /tmp/libelastic-cache
            - name: ELASTIC_WEIGHT
              value: "3"
          resources:
            limits:
              nvidia.com/gpu.shared: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
---
apiVersion: batch/v1
kind: Job
metadata:
  name: elastic-second
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        libelastic/group: example
    spec:
      restartPolicy: Never
      securityContext:
        runAsUser: 1000
        runAsNonRoot: true
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels:
                  libelastic/group: example
      containers:
        - name: second
          image: libelastic:local
          command: [elastic, run, --share, --, elastic, doctor, workload, --warm-up-ms, "60000"]
          env:
            - name: ELASTIC_STATUS_DIR
              value: /dev/shm/libelastic-1000
            - name: ELASTIC_CACHE_DIR
              value: /tmp/libelastic-cache
            - name: ELASTIC_WEIGHT
              value: "1"
          resources:
            limits:
              nvidia.com/gpu.shared: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
