# Sixteen shards over a ReadWriteMany volume that holds raw/, prepared/ and config.yaml.
# Push the image to your registry and name it below. Then:
#   kubectl apply -f docker/kubernetes.yaml
#   kubectl wait --for=condition=complete --timeout=-1s job/audionorm-shards
#   kubectl patch job/audionorm-merge -p '{"spec": {"suspend": false}}'
apiVersion: batch/v1
kind: Job
metadata: {name: audionorm-shards}
spec:
  completionMode: Indexed
  completions: 16
  parallelism: 16
  backoffLimit: 32  # A shard that is started again carries on.
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: audio}}
      containers:
        - name: audionorm
          image: audionorm:cpu
          args: [normalize, /data/config.yaml, -i, /data/raw, -o, /data/prepared, --shard, $(SHARD)/16]
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            limits: {cpu: "8", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data/config.yaml, subPath: config.yaml, readOnly: true}
            - {name: data, mountPath: /data/raw, subPath: raw, readOnly: true}
            - {name: data, mountPath: /data/prepared, subPath: prepared}
---
apiVersion: batch/v1
kind: Job
metadata: {name: audionorm-merge}
spec:
  suspend: true
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      securityContext: {runAsNonRoot: true, fsGroup: 10001, fsGroupChangePolicy: OnRootMismatch}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: audio}}
      containers:
        - name: audionorm
          image: audionorm:cpu
          args: [merge, /data/prepared]
          volumeMounts:
            - {name: data, mountPath: /data/raw, subPath: raw, readOnly: true}
            - {name: data, mountPath: /data/prepared, subPath: prepared}
