#!/usr/bin/env python3
"""ONNX Runtime and OpenVINO as peers for inference, in float32, on peer.py's models.

    runtimes.py export PRESET FILE    the model as ONNX, with its input and torchvision's scores beside it
    runtimes.py time RUNTIME FILE     one JSON line: median seconds, and how many of those scores it gave

Needs onnx, onnxruntime and openvino besides what peer.py needs.
"""

import argparse
import json
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import peer
import torch

# Returns the scores of an image's detections, having computed all the model's outputs.
Infer = Callable[[Any], Any]


def export(preset: str, path: Path) -> None:
    torch.manual_seed(0)
    model = peer.build(preset).eval()
    image = torch.rand(3, *peer.WORKLOADS[preset][1:])
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        peer.spread_scores(model)
        if "mask" in preset:
            # OpenVINO cannot load the loop that pastes masks into the image, so both are spared it.
            model.transform.postprocess = lambda found, *_: found
        found = model([image])[0]
        # Only the tracing exporter handles these models.
        torch.onnx.export(
            model, ([image],), path, dynamo=False, opset_version=17, input_names=["image"], output_names=list(found)
        )
    np.savez(path.with_suffix(".npz"), image=image.numpy(), scores=found["scores"].numpy())


def load_onnx_runtime(path: Path, threads: int) -> Infer:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    scores = [output.name for output in session.get_outputs()].index("scores")
    return lambda image: session.run(None, {"image": image})[scores]


def load_openvino(path: Path, threads: int) -> Infer:
    os.environ["CI"] = "true"  # Or importing it may send usage statistics.
    import openvino

    # Left alone, it computes in bfloat16 where the CPU can.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda image: request.infer([image], share_inputs=True, share_outputs=True)["scores"]


RUNTIMES = {"ONNX Runtime": load_onnx_runtime, "OpenVINO": load_openvino}


def time_runtime(name: str, path: Path, runs: int) -> dict[str, float]:
    case = dict(np.load(path.with_suffix(".npz")))
    infer = RUNTIMES[name](path, len(os.sched_getaffinity(0)))
    errors = np.abs(case["scores"][:, None] - infer(case["image"])).min(axis=1, initial=1)
    return {"seconds": peer.median_seconds(lambda: infer(case["image"]), runs), "agreeing": (errors < 1e-5).mean()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["export", "time"])
    parser.add_argument("name", choices=[*peer.WORKLOADS, *RUNTIMES])
    parser.add_argument("file", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    if args.action == "export":
        export(args.name, args.file)
    else:
        print(json.dumps(time_runtime(args.name, args.file, args.runs)))


if __name__ == "__main__":
    main()
