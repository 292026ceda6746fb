image: localhost/busybox:1
# Anything but 1 changes the settings and the pods, and drops a ConfigMap.
edition: 1
# The name of the Job or Pod that is to fail.
fail: ""
