#!/usr/bin/env python3
"""Prints a suite of seeded random shapes, of the kinds that real networks have."""

import argparse
import json
import math
import random
from collections.abc import Callable

Row = dict[str, object]

# Larger rows take long to check, and only repeat what these show.
MOST_MULTIPLY_ADDS = 1 << 27
ZERO_POINTS = {"s8": (-5, 0, 3), "u8": (123, 137, 131), "s16": (0, 0, 0), "f32": (0, 0, 0)}


class Sampler:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def size(self, low: int, high: int) -> int:
        """Every order of magnitude is as likely."""
        return round(math.exp(self.random.uniform(math.log(low), math.log(high))))

    def channels(self, low: int, high: int) -> int:
        """Half of them are odd sizes."""
        unit = self.random.choice([1, 1, 1, 8, 16, 32])
        return max(self.size(low, high) // unit, 1) * unit

    def batch(self) -> int:
        return self.random.choice([1, self.size(1, 16)])

    def linear(self) -> Row:
        rows = self.random.choice([1, self.size(2, 16), self.size(16, 512)])
        return {
            "op": "linear",
            "m": rows,
            "k": self.channels(16, 4096),
            "n": self.channels(8, 4096),
        }

    def matmul(self) -> Row:
        queries = self.random.choice([1, self.size(4, 256), self.size(4, 256)])
        keys, head = self.size(8, 512), self.random.choice([16, 32, 40, 48, 64, 80, 128])
        scores = self.random.random() < 0.5
        terms, columns = (head, keys) if scores else (keys, head)
        shape: Row = {"batch": self.size(1, 16), "m": queries, "k": terms, "n": columns}
        return {"op": "matmul", **shape, "transpose_b": scores, "weight_scales": "per_tensor"}

    def window(self, image: tuple[int, int], kernel: tuple[int, int], dilation: int) -> Row:
        stride = self.random.choice([1, 1, 2]) if dilation == 1 else 1
        padded = self.random.random() < 0.85
        row: Row = {"batch": self.batch()}
        for axis, pixels, taps in zip("hw", image, kernel, strict=True):
            reach = dilation * (taps - 1)
            pad = reach // 2 if padded or pixels <= reach else 0
            step = stride if pixels > 1 else 1
            outputs = (pixels + 2 * pad - reach - 1) // step + 1
            keys = {"in": pixels, "kernel": taps, "stride": step, "pad": pad, "out": outputs}
            row |= {f"{key}_{axis}": value for key, value in keys.items()}
            row[f"dilation_{axis}"] = dilation if taps > 1 else 1
        return row

    def image(self, low: int, high: int) -> tuple[int, int]:
        side = self.size(low, high)
        return side, self.random.choice([side, side, self.size(low, high)])

    def conv(self, layout: str) -> Row:
        kind = self.random.choice(["1x1", "1x1", "3x3", "3x3", "stem", "1d", "grouped", "other"])
        inputs, outputs, groups = self.channels(8, 1024), self.channels(8, 1024), 1
        image, kernel, dilation = self.image(4, 112), (3, 3), 1
        if kind == "1x1":
            kernel = (1, 1)
        elif kind == "stem":
            inputs, outputs = self.random.choice([1, 3, 3]), self.channels(8, 96)
            image, kernel = self.image(28, 320), self.random.choice([(3, 3), (5, 5), (7, 7)])
        elif kind == "1d":
            image, kernel = (1, self.size(16, 1024)), (1, self.random.choice([3, 5, 7, 9]))
        elif kind == "grouped":
            groups = self.random.choice([2, 4, 8, 16, 32])
            inputs = outputs = groups * self.random.choice([4, 8, 12, 16, 24, 32])
        elif kind == "other":
            kernel, dilation = self.random.choice([((5, 5), 1), ((1, 7), 1), ((3, 3), 2)])
        channels: Row = {"in_channels": inputs, "out_channels": outputs, "groups": groups}
        return {"op": "conv", "layout": layout, **channels, **self.window(image, kernel, dilation)}

    def depthwise(self, layout: str) -> Row:
        taps, image = self.random.choice([3, 3, 3, 5, 5, 7]), self.image(4, 112)
        kernel = (taps, taps)
        if self.random.random() < 0.25:
            image, kernel = (1, self.size(16, 1024)), (1, self.size(3, 65) | 1)
        channels = dict.fromkeys(["in_channels", "out_channels", "groups"], self.channels(8, 1024))
        window = self.window(image, kernel, self.random.choice([1] * 7 + [2]))
        return {"op": "conv", "layout": layout, **channels, **window}

    def product(self) -> Row:
        return self.linear() if self.random.random() < 0.5 else self.conv("nhwc")

    def recurrent(self) -> Row:
        sizes = {"input_size": self.channels(16, 512), "hidden_size": self.channels(16, 512)}
        return {"batch": self.batch(), **sizes}

    def lstm(self) -> Row:
        steps = {"seq_len": self.size(1, 100), "directions": self.random.choice([1, 1, 2])}
        return {"op": "dynamic_quantize_lstm", **self.recurrent(), **steps}

    def w8a32(self) -> Row:
        row = (
            self.linear() if self.random.random() < 0.5 else {"op": "gru_step", **self.recurrent()}
        )
        return row | {"weight_scales": "per_tensor"}

    def elementwise(self) -> Row:
        choices: list[Row] = [
            {"op": "quantize", "input_type": "f32", "input_zero_point": 0},
            {"op": "dequantize", "output_type": "f32", "output_zero_point": 0},
            {"op": "add"},
        ]
        return self.random.choice(choices) | {"elements": self.size(256, 1 << 20)}

    def softmax_norm(self) -> Row:
        choices: list[Row] = [{"op": "softmax", "output_zero_point": -128}, {"op": "layer_norm"}]
        return self.random.choice(choices) | {
            "rows": self.size(1, 1024),
            "cols": self.channels(10, 2048),
        }

    def pool(self) -> Row:
        side = self.size(4, 64)
        taps, stride = self.random.choice([(2, 2), (3, 2), (3, 1), (side, side)])
        row: Row = {
            "op": "avg_pool",
            "layout": "nhwc",
            "batch": self.batch(),
            "output_zero_point": -5,
        }
        keys = {"in": side, "kernel": taps, "stride": stride, "out": (side - taps) // stride + 1}
        row |= {f"{key}_{axis}": value for key, value in keys.items() for axis in "hw"}
        return row | {"channels": self.channels(8, 1024)}


def types(data: str, weights: str = "s8") -> Row:
    roles = ["input_zero_point", "weight_zero_point", "output_zero_point"]
    row: Row = {"input_type": data, "weight_type": weights, "output_type": data}
    scales = "per_tensor" if weights == "u8" else "per_channel"
    return row | dict(zip(roles, ZERO_POINTS[data], strict=True)) | {"weight_scales": scales}


# For each family: its weight among the rows, its types and its shapes.
FAMILIES: dict[str, tuple[int, Row, Callable[[Sampler], Row]]] = {
    "linear": (8, types("s8"), Sampler.linear),
    "matmul": (4, types("s8"), Sampler.matmul),
    "conv_nhwc": (11, types("s8"), lambda sampler: sampler.conv("nhwc")),
    "conv_nchw": (4, types("s8"), lambda sampler: sampler.conv("nchw")),
    "depthwise_nhwc": (5, types("s8"), lambda sampler: sampler.depthwise("nhwc")),
    "depthwise_nchw": (4, types("s8"), lambda sampler: sampler.depthwise("nchw")),
    "u8": (3, types("u8", "u8"), Sampler.product),
    "s16": (3, types("s16"), Sampler.product),
    "s16xs16": (2, types("s16", "s16"), Sampler.product),
    "lstm": (6, types("f32"), Sampler.lstm),
    "w8a32": (4, types("f32"), Sampler.w8a32),
    "elementwise": (6, types("s8"), Sampler.elementwise),
    "softmax_norm": (4, types("s8"), Sampler.softmax_norm),
    "pool": (2, types("s8"), Sampler.pool),
}


def work(row: Row) -> float:
    """Roughly the multiply-adds, or what takes as long."""

    def product(*keys: str) -> int:
        return math.prod(value for key in keys if isinstance(value := row.get(key), int))

    outputs = product("batch", "m", "n", "out_h", "out_w", "out_channels", "channels", "seq_len")
    terms = product("k", "kernel_h", "kernel_w", "in_channels") / product("groups")
    if "hidden_size" in row:
        outputs *= 4 * product("hidden_size", "directions")
        terms = product("input_size") + product("hidden_size")
    return outputs * (terms + 32)


def sample(seed: int, count: int) -> list[Row]:
    sampler = Sampler(seed)
    shares = [share for share, _, _ in FAMILIES.values()]
    rows = []
    for index, family in enumerate(sampler.random.choices(list(FAMILIES), shares, k=count)):
        _, formats, draw = FAMILIES[family]
        while work(shape := draw(sampler)) > MOST_MULTIPLY_ADDS:
            pass
        rows.append({"name": f"{family}_{index}", "family": family, **formats, **shape})
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=300)
    options = parser.parse_args()
    for row in sample(options.seed, options.count):
        print(json.dumps(row))


if __name__ == "__main__":
    main()
