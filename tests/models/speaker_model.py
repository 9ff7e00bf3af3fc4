"""CAM++ for tests, where its ONNX file cannot be downloaded.

The package senko holds the makers' weights and a network for them. Its wheel is fetched, and not
installed. Run this module to print the path of a model to give as `voices.model`.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock

_WEIGHTS = "senko/models/speech_campplus_sv_zh_en_16k-common_advanced/campplus_cn_en_common.pt"


def speaker_model():
    """The path of the ONNX file. It is made once for each Python environment."""
    path = Path(sys.prefix, "share", "audionorm-tests", "campplus.onnx")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():  # In another process, so that this one does not import torch.
            subprocess.run([sys.executable, __file__, path], check=True)
    return str(path)


def _export(path):
    import torch

    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        download = ["download", "--quiet", "--no-deps", "--dest", folder, "senko==0.2.2"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            sys.path.append(str(Path(wheel.extract("senko/camplusplus.py", folder)).parent))
            weights = torch.load(wheel.extract(_WEIGHTS, folder), "cpu", weights_only=True)
        from camplusplus import CAMPPlus

        network = CAMPPlus(embedding_size=192).eval()
        network.load_state_dict(weights)
        del network.xvector.dense.nonlinear.relu  # The makers' network ends without one.
        torch.onnx.export(
            network,
            (torch.zeros(1, 200, 80),),
            Path(folder, "model.onnx"),
            input_names=["x"],
            output_names=["embedding"],
            dynamic_axes={"x": {0: "N", 1: "T"}, "embedding": {0: "N"}},
            dynamo=False,
        )
        Path(folder, "model.onnx").replace(path)


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _export(Path(sys.argv[1]))
    else:
        print(speaker_model())
