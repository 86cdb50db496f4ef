#!/bin/sh
# BaxBench's arms, two at a time. Express and Fiber each compile SQLite.
set -eu
printf '%s\n' go-fiber javascript-express python-flask | xargs -n 1 -P 2 .venv/bin/mzledger arms setup
