#!/usr/bin/env bash
# Runs version 2 nights in repositories as people have them: with husky, a virtual environment, LFS and so on.
# REPOSITORY_TOOLS may name a conda prefix that has git-lfs, pytest, Poetry and uv already. Arguments go to vitest.
set -euo pipefail
cd "$(dirname "$0")/../../.."
here=test/real/repositories

export REPOSITORY_TOOLS="${REPOSITORY_TOOLS:-$PWD/node_modules/.cache/repository-tools}"
[ -x "$REPOSITORY_TOOLS/bin/poetry" ] ||
  micromamba create --yes --quiet --prefix "$REPOSITORY_TOOLS" --override-channels --channel conda-forge git-lfs python pip setuptools pytest poetry uv
# The nights install these again, from this cache alone.
export REPOSITORY_NPM_CACHE="$PWD/node_modules/.cache/repository-npm"
REPOSITORY_NPM_REGISTRY=$(npm config get registry)
export REPOSITORY_NPM_REGISTRY
if ! cmp -s "$here/package-lock.json" "$REPOSITORY_NPM_CACHE/installed-lock.json"; then
  npm ci --prefix "$here" --cache "$REPOSITORY_NPM_CACHE" --ignore-scripts --no-audit --no-fund --loglevel=error
  cp "$here/package-lock.json" "$REPOSITORY_NPM_CACHE/installed-lock.json"
fi
MISSION_BUILD=quick node scripts/ensure-built.mjs
node node_modules/vitest/vitest.mjs run --config "$here/vitest.config.mjs" "$@"
