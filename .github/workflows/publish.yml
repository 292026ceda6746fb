name: Publish

on:
  push:
    tags: ["v*"]

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write # Signs in to JSR, and records provenance.
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version deno.json)"
      - name: Run every check, as root for the real kubelet
        run: sudo env "PATH=$PATH" .ci/run
      - run: npx -y deno@2.9 publish
