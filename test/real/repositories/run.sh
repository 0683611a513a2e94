#!/usr/bin/env bash
# Runs nights, in the sandbox, in repositories as people have them: with husky, a virtual environment, LFS and so on.
# REPOSITORY_TOOLS may name a conda prefix that has git-lfs, pytest, Poetry and uv already. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/repositories
. test/support/install.sh

apt_install bwrap bubblewrap
export REPOSITORY_TOOLS="${REPOSITORY_TOOLS:-$PWD/node_modules/.cache/repository-tools}"
conda_install "$REPOSITORY_TOOLS" poetry git-lfs python pip setuptools pytest poetry uv
# The nights install from this machine's registry, through the sandbox's proxy.
REPOSITORY_NPM_REGISTRY=$(npm config get registry)
export REPOSITORY_NPM_REGISTRY
node scripts/ensure-built.mjs
node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
