#!/usr/bin/env python3
"""Downloads models, quantizes them with ONNX Runtime's tools, and writes them for both sides.

Each model's folder gets float.onnx, int8.onnx, the same weights and scales in qlane's layouts as
weights.safetensors, and inputs.safetensors.
"""

import argparse
import importlib.metadata
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import skimage
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from onnxruntime import quantization
from onnxruntime.transformers import optimizer
from onnxruntime.transformers.fusion_options import FusionOptions
from safetensors.numpy import load_file, save_file
from scipy.io import wavfile
from scipy.signal import resample_poly
from tokenizers import Tokenizer

Array = np.ndarray[Any, Any]
Tensors = dict[str, Array]
PHOTOGRAPHS = [
    "astronaut",
    "brick",
    "camera",
    "chelsea",
    "clock",
    "coffee",
    "coins",
    "grass",
    "gravel",
    "hubble_deep_field",
    "immunohistochemistry",
    "moon",
    "retina",
    "rocket",
]
SENTENCES = (Path(__file__).parent / "sentences.txt").read_text(encoding="utf-8").splitlines()


def photographs() -> Iterator[Array]:
    """Central crops, normalized as for ImageNet."""
    for name in PHOTOGRAPHS:
        image = getattr(skimage.data, name)()
        image = skimage.color.gray2rgb(image) if image.ndim == 2 else image
        side = min(image.shape[:2]) * 7 // 8
        top, left = ((extent - side) // 2 for extent in image.shape[:2])
        crop = skimage.transform.resize(image[top : top + side, left : left + side], (224, 224), 3)
        normal = (crop - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        yield normal.transpose(2, 0, 1)[None].astype(np.float32)


def speech(folder: Path) -> list[Array]:
    """Sentences with pauses and a little noise: frames of 512 samples, after the 64 before them."""
    parts = []
    for sentence in SENTENCES[:16]:
        subprocess.run(["espeak-ng", "-w", folder / "speech.wav", sentence], check=True)
        rate, samples = wavfile.read(folder / "speech.wav")
        parts += [np.zeros(12000), resample_poly(samples / 32768, 16000, rate)]
    audio = np.concatenate(parts)
    audio = (audio + np.random.default_rng(0).normal(0, 0.002, audio.size)).astype(np.float32)
    return [audio[None, at : at + 576] for at in range(0, audio.size - 576, 512)]


class Classifier:
    """Writes a timm network as ONNX, with each batch norm folded into its convolution."""

    def __init__(self, repository: str) -> None:
        self.weights = load_file(hf_hub_download(repository, "model.safetensors"))
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, kind: str, name: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else f"{name}.{i}" for i, each in enumerate(inputs)]
        for each, called in zip(inputs, names, strict=True):
            if not isinstance(each, str):
                self.constants.append(numpy_helper.from_array(each.astype(np.float32), called))
        self.nodes.append(helper.make_node(kind, names, [name], name, **attributes))
        return name

    def conv(self, x: str, name: str, norm: str, stride: int = 1) -> str:
        weight = self.weights[f"{name}.weight"]
        gain = self.weights[f"{norm}.weight"] / np.sqrt(self.weights[f"{norm}.running_var"] + 1e-5)
        bias = self.weights[f"{norm}.bias"] - self.weights[f"{norm}.running_mean"] * gain
        window = {"strides": [stride] * 2, "pads": [weight.shape[2] // 2] * 4}
        groups = len(weight) if weight.shape[1] == 1 else 1
        folded = weight * gain[:, None, None, None]
        return self.node("Conv", name, x, folded, bias, group=groups, **window)

    def relu(self, x: str) -> str:
        return self.node("Relu", f"{x}.relu", x)

    def relu6(self, x: str) -> str:
        return self.node("Clip", f"{x}.relu6", x, np.array(0), np.array(6))

    def finish(self, x: str, head: str) -> Any:
        x = self.node("Flatten", "flat", self.node("GlobalAveragePool", "pool", x))
        weight, bias = self.weights[f"{head}.weight"], self.weights[f"{head}.bias"]
        self.node("Gemm", "classifier", x, weight, bias, transB=1)
        ends = [("image", [1, 3, 224, 224]), ("classifier", [1, 1000])]
        image, scores = ([helper.make_tensor_value_info(name, 1, shape)] for name, shape in ends)
        graph = helper.make_graph(self.nodes, "classifier", image, scores, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def resnet18_graph() -> Any:
    net = Classifier("timm/resnet18.a1_in1k")
    x = net.relu(net.conv("image", "conv1", "bn1", 2))
    x = net.node("MaxPool", "maxpool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for name in (f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)):
        stride = 2 if f"{name}.downsample.0.weight" in net.weights else 1
        y = net.relu(net.conv(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = net.conv(y, f"{name}.conv2", f"{name}.bn2")
        if stride == 2:
            x = net.conv(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        x = net.relu(net.node("Add", f"{name}.add", y, x))
    return net.finish(x, "fc")


def mobilenetv2_graph() -> Any:
    net = Classifier("timm/mobilenetv2_100.ra_in1k")
    x = net.relu6(net.conv("image", "conv_stem", "bn1", 2))
    x = net.relu6(net.conv(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1"))
    x = net.conv(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for stage, (blocks, stride) in enumerate([(2, 2), (3, 2), (4, 2), (3, 1), (3, 2), (1, 1)], 1):
        for block in range(blocks):
            name = f"blocks.{stage}.{block}"
            y = net.relu6(net.conv(x, f"{name}.conv_pw", f"{name}.bn1"))
            y = net.relu6(net.conv(y, f"{name}.conv_dw", f"{name}.bn2", 1 if block else stride))
            y = net.conv(y, f"{name}.conv_pwl", f"{name}.bn3")
            x = net.node("Add", f"{name}.add", y, x) if block else y
    return net.finish(net.relu6(net.conv(x, "conv_head", "bn2")), "classifier")


class Quantized:
    """A quantized model's nodes, with the values of their constant inputs."""

    def __init__(self, path: Path) -> None:
        self.graph = onnx.load(path).graph
        self.values = {each.name: numpy_helper.to_array(each) for each in self.graph.initializer}

    def nodes(self, *kinds: str) -> Iterator[Any]:
        return (node for node in self.graph.node if node.op_type in kinds)

    def constants(self, node: Any) -> list[Any]:
        """Its inputs, with None for those that are computed."""
        return [self.values.get(name) for name in node.input]

    def weights(self, name: str) -> tuple[Array, Array, Array]:
        """The values, scales and zero points that stand for a float constant."""
        stem = name.removesuffix("_quantized")
        values, scales, zeros = (
            self.values[f"{stem}_{x}"] for x in ("quantized", "scale", "zero_point")
        )
        return values, scales, zeros


def named(prefix: str, **tensors: Any) -> Tensors:
    """A pair of a scale and a zero point becomes two floats."""
    return {
        f"{prefix}.{name}": np.array(value, np.float32) if isinstance(value, list) else value
        for name, value in tensors.items()
    }


def prepare_classifier(model: Any, folder: Path) -> tuple[Tensors, list[Array]]:
    """Static scales: uint8 activations, and int8 weights with a scale for each channel."""
    images = list(photographs())
    feeds = iter({"image": image} for image in images)

    class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
        def get_next(self) -> Tensors | None:
            return next(feeds, None)

    onnx.save(model, folder / "float.onnx")
    quantization.quantize_static(
        folder / "float.onnx",
        folder / "int8.onnx",
        Calibration(),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
    )
    int8 = Quantized(folder / "int8.onnx")
    tensors: Tensors = {}
    # Each operator stands between a DequantizeLinear for each input and a QuantizeLinear.
    sources = {node.output[0]: int8.constants(node) for node in int8.nodes("DequantizeLinear")}
    sinks = {node.input[0]: int8.constants(node) for node in int8.nodes("QuantizeLinear")}
    for node in int8.nodes("Conv", "Gemm", "Add", "GlobalAveragePool"):
        x, *more = (sources[name] for name in node.input)
        tensors |= named(node.name, input=x[1:], output=sinks[node.output[0]][1:])
        if node.op_type == "Add":
            tensors |= named(node.name, other=more[0][1:])
        elif more:
            (weights, scales, _), (bias, _, _) = more
            tensors |= named(
                node.name, weights=np.moveaxis(weights, 1, -1), scales=scales, bias=bias
            )
    return tensors, images


def prepare_minilm(folder: Path) -> tuple[Tensors, list[Array]]:
    """Dynamic quantization, after ONNX Runtime has fused the attention, norms and GELU."""
    repository = "Xenova/all-MiniLM-L6-v2"
    options = FusionOptions("bert")
    options.enable_embed_layer_norm = False
    options.disable_attention_mask()  # one sentence at a time has no padding
    source = hf_hub_download(repository, "onnx/model.onnx")
    model = optimizer.optimize_model(source, "bert", 12, 384, options, opt_level=0).model
    mean = helper.make_node("ReduceMean", ["last_hidden_state"], ["mean"], axes=[1], keepdims=0)
    model.graph.node.append(mean)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    model.graph.output[0].CopyFrom(helper.make_tensor_value_info("mean", 1, [1, 384]))
    onnx.save(model, folder / "float.onnx")
    extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(
        folder / "float.onnx", folder / "int8.onnx", per_channel=True, extra_options=extra
    )

    int8 = Quantized(folder / "int8.onnx")
    tensors: Tensors = {}
    for table in ("word", "position", "token_type"):
        values, scale, zero = int8.weights(f"embeddings.{table}_embeddings.weight")
        scales, zeros = (np.full(len(values), each) for each in (scale, zero))
        tensors |= named(table, weights=values, scales=scales, zero_points=zeros)
    for layer, x in enumerate(map(int8.constants, int8.nodes("QAttention"))):
        tensors |= named(f"{layer}.qkv", weights=x[1].T, scales=x[4], bias=x[2])
    products = int8.nodes("MatMulInteger")
    for layer in range(6):
        for name in ("attention.output", "intermediate", "output"):
            values, scales, _ = int8.weights(next(products).input[1])
            bias = int8.values[f"encoder.layer.{layer}.{name}.dense.bias"]
            tensors |= named(f"{layer}.{name}", weights=values.T, scales=scales, bias=bias)
    for name, values in int8.values.items():
        if "LayerNorm" in name:
            tensors[name.removeprefix("encoder.layer.")] = values

    tokenizer = Tokenizer.from_file(hf_hub_download(repository, "tokenizer.json"))
    tokenizer.padding = None
    encode = tokenizer.compile().encode
    return tensors, [np.array([encode(each).ids], np.int64) for each in SENTENCES]


def prepare_silero(folder: Path) -> tuple[Tensors, list[Array]]:
    """Dynamic quantization of every convolution and the LSTM."""
    package = importlib.metadata.distribution("silero-vad")
    source = package.locate_file("silero_vad/data/silero_vad_16k_sequence.onnx")
    onnx.save(onnx.load(str(source)), folder / "float.onnx")
    quantization.quantize_dynamic(folder / "float.onnx", folder / "int8.onnx", per_channel=True)

    int8 = Quantized(folder / "int8.onnx")
    values, scale, _ = int8.weights("stft.forward_basis_buffer")
    tensors = named("stft", weights=values.transpose(0, 2, 1), scales=scale)
    for name in ("encoder.0", "encoder.1", "encoder.2", "encoder.3", "output"):
        values, scale, _ = int8.weights(f"{name}.weight")
        bias = int8.values[f"{name}.bias"]
        tensors |= named(name, weights=values.transpose(0, 2, 1), scales=scale, bias=bias)
    x = int8.constants(next(int8.nodes("DynamicQuantizeLSTM")))
    biases = np.split(x[3][0], 2)
    tensors |= named("lstm.input", weights=x[1][0].T, scales=x[8], bias=biases[0])
    tensors |= named("lstm.recurrent", weights=x[2][0].T, scales=x[10], bias=biases[1])
    return tensors, speech(folder)


MODELS: dict[str, Callable[[Path], tuple[Tensors, list[Array]]]] = {
    "resnet18": lambda folder: prepare_classifier(resnet18_graph(), folder),
    "mobilenetv2": lambda folder: prepare_classifier(mobilenetv2_graph(), folder),
    "minilm": prepare_minilm,
    "silero": prepare_silero,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write a folder for each model")
    parser.add_argument("--model", action="append", choices=MODELS, help="default: all")
    options = parser.parse_args()
    for name in options.model or MODELS:
        folder = options.folder / name
        folder.mkdir(parents=True, exist_ok=True)
        weights, inputs = MODELS[name](folder)
        numbered = {str(index): tensor for index, tensor in enumerate(inputs)}
        for file, tensors in (("weights", weights), ("inputs", numbered)):
            dense = {key: np.ascontiguousarray(value) for key, value in tensors.items()}
            save_file(dense, folder / f"{file}.safetensors")
        print(f"{name}: {len(weights)} tensors and {len(inputs)} inputs in {folder}")


if __name__ == "__main__":
    main()
