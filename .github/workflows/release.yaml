name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  tag:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: The tag is the source's version
        run: grep -Fx "var Version = \"${GITHUB_REF_NAME#v}\"" internal/version/version.go

  archives:
    needs: [test, tag]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build on Debian 12, for its glibc
        run: |
          docker run --rm --volume "$PWD:/src" --workdir /src \
            --env SOURCE_DATE_EPOCH="$(git log -1 --format=%ct)" golang:1.26-bookworm sh -ec '
              apt-get update
              apt-get install -y --no-install-recommends crossbuild-essential-arm64
              make dist PLATFORMS="linux/amd64 linux/arm64 darwin/amd64 darwin/arm64"'
      - name: Attach them to a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*.tar.gz dist/SHA256SUMS

  images:
    needs: [test, tag]
    strategy:
      matrix:
        include:
          - {target: fluent-bit, suffix: ""}
          - {target: plugins, suffix: -plugins}
    runs-on: ubuntu-24.04
    env:
      IMAGE: ${{ vars.IMAGE }} # the repository's variable; without it nothing is pushed
    steps:
      - uses: actions/checkout@v5
      - uses: docker/setup-buildx-action@v3
      - if: env.IMAGE != ''
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: printenv REGISTRY_PASSWORD | docker login --username "$REGISTRY_USER" --password-stdin "${IMAGE%%/*}"
      - uses: docker/build-push-action@v6
        with:
          context: .
          target: ${{ matrix.target }}
          platforms: linux/amd64,linux/arm64
          tags: ${{ env.IMAGE || 'klogstitch' }}${{ matrix.suffix }}:${{ github.ref_name }}
          push: ${{ env.IMAGE != '' }}
