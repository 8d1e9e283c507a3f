# Runs train.py as a billed job on one node, in Kubernetes 1.33 or later. docs/schedulers.md explains each part.
# It needs an image with the Python client, a claim named checkpoints, and the platform's key:
#
#   kubectl create secret generic rft-billing --from-file=platform-key=/path/to/platform.key
apiVersion: batch/v1
kind: Job
metadata:
  # This is also the job's id in billing. To go on after a pause, delete this Job and create it again.
  name: ftjob-acme-1
spec:
  # An indexed Job tells each pod how many have failed before it.
  completionMode: Indexed
  completions: 1
  backoffLimitPerIndex: 6
  podFailurePolicy:
    rules:
      # The job has a wrong setting, was refused, is paused, or has ended.
      - action: FailJob
        onExitCodes: { operator: In, values: [2, 77, 80, 81] }
      # The trainer was interrupted, or billing was down. Restart it, and do not count that.
      - action: Ignore
        onExitCodes: { operator: In, values: [75] }
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget }]
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 120
      automountServiceAccountToken: false
      # Only this container has the platform's key. Its image must hold none of the customer's code.
      initContainers:
        - name: start
          image: registry.example.com/rft-billing-client:latest
          command: [sh, -c]
          args:
            - rft-billing-job start --project acme --model orion-8b --estimate 400 >/billing/exports
          env:
            - name: RFT_BILLING_API_URL
              value: https://billing.example.com
            - name: RFT_BILLING_KEY
              valueFrom: { secretKeyRef: { name: rft-billing, key: platform-key } }
            - name: RFT_BILLING_JOB_ID
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['batch.kubernetes.io/job-name']" } }
          volumeMounts:
            - { name: billing, mountPath: /billing }
      containers:
        - name: train
          image: registry.example.com/trainer:latest
          # With exec, run is process 1, which is the one that gets SIGTERM. Kubernetes turns $$ into $.
          command: [sh, -c]
          args:
            - >-
              . /billing/exports &&
              exec rft-billing-job run --restarts-left $$((6 - FAILURES)) -- torchrun --nproc-per-node 8 train.py
          env:
            - name: FAILURES
              valueFrom:
                { fieldRef: { fieldPath: "metadata.annotations['batch.kubernetes.io/job-index-failure-count']" } }
          resources:
            limits: { nvidia.com/gpu: 8 }
          volumeMounts:
            - { name: billing, mountPath: /billing, readOnly: true }
            - { name: checkpoints, mountPath: /checkpoints }
            - { name: shared-memory, mountPath: /dev/shm }
      volumes:
        - { name: billing, emptyDir: { medium: Memory } }
        - { name: shared-memory, emptyDir: { medium: Memory } }
        - { name: checkpoints, persistentVolumeClaim: { claimName: checkpoints } }
