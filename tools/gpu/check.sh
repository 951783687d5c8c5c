#!/usr/bin/env bash
# Usage, in an unpacked //:gpu_kit: ./check.sh [OUT_DIR]
# Checks the CUDA back end on this machine's GPU, in at most 8 minutes. PYTHON (default: python3) must have
# torchvision; its cuDNN, cuBLAS and NCCL serve us too. Each step's whole output goes to OUT_DIR.
set -uo pipefail
kit=$(cd "$(dirname "$0")" && pwd)
out=${1:-$(mktemp -d)}
python=${PYTHON:-python3}
mkdir -p "$out"

libraries=$("$python" -c 'import glob, sys; print(*(f for p in sys.path for f in glob.glob(p + "/nvidia/*/lib")), sep=":")')
[[ -z $libraries ]] || export LD_LIBRARY_PATH=$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export FRCNN_REQUIRE_GPU=1

failed=0
summary=()
# Usage: step NAME SECONDS COMMAND...
step() {
  local name=$1 limit=$2 start=$SECONDS result=ok
  shift 2
  echo "=== $name"
  timeout --kill-after=2 "$limit" "$@" >"$out/$name.log" 2>&1 || { result=FAILED && ((++failed)); }
  tail -n 12 "$out/$name.log"
  summary+=("$(printf '%-6s %4d s  %s' $result $((SECONDS - start)) "$name")")
}

# Only our own kernels, and no test that fails a call on purpose or brings in NCCL.
sanitizer=(compute-sanitizer --error-exitcode=1 --kernel-name kns=frcnn)
# Usage: on_gpu NAME SECONDS FILTER [WRAPPER...]
on_gpu() {
  for tests in device_test heads_test; do
    step "$1-$tests" "$2" "${@:4}" "$kit/bin/$tests" --gtest_brief=1 "--gtest_filter=$3"
  done
}
runs=$(mktemp -d)
trap 'rm -rf "$runs"' EXIT

on_gpu results 25 '*/gpu_*'
for tool in memcheck racecheck synccheck; do
  on_gpu $tool 35 '*/gpu_bf16:-*QueueTest*' "${sanitizer[@]}" --tool=$tool
done
step train 40 "$kit/bin/train" --device=cuda --out="$runs/shapes"
step learned 5 "$python" -c 'import json, sys; ap = json.load(open(sys.argv[1]))["bbox"]["AP50"]; print("AP50", ap); sys.exit(ap < 0.9)' \
  "$runs/shapes/eval.json"
step speed 150 "$python" "$kit/benchmarks/compare_gpu.py" --train="$kit/bin/train"

printf '%s\n' "" "${summary[@]}" "The logs are in $out"
((failed == 0))
