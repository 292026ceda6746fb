# Adds an object, and fields to the others. None of them is in a pod template.
extras: false
# Names a variable for the pods.
variable: ""
# For the sandbox to simulate.
pods: run
