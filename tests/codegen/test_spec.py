"""What a valid spec turns into."""

import re

from support import LINEAR, GeneratorTest, entry


def fields(header):
    params = header.partition("struct Params {")[2].partition("\n  };")[0]
    return re.findall(r"^    [^/].* (\w+) = ", params, re.MULTILINE)


class FormatTest(GeneratorTest):
    def test_operator_layout_and_short_names_choose_the_type(self):
        cases = [
            ("linear s16 s4 s8", {}, "Linear<asym16s, sym4s, asym8s>"),
            ("linear u16 u4 s32", {}, "Linear<asym16u, asym4u, s32>"),
            ("linear s32 asym8s u8", {}, "Linear<asym32s, asym8s, asym8u>"),
            ("linear s8 s16 u16", {}, "Linear<asym8s, sym16s, asym16u>"),
            ("linear dyn8 u8", {}, "Linear<dyn8, asym8u, f32>"),
            ("matmul s8 s8 f32", {}, "Matmul<asym8s, asym8s, f32>"),
            ("gru sym16s s4 s16", {}, "Gru<sym16s, sym4s, sym16s>"),
            ("conv2d dyn8 s8", {}, "Conv<Layout::kChannelsLast, dyn8, sym8s, f32>"),
            ("conv2d f32 f32", {"layout": "nchw"}, "Conv<Layout::kChannelsFirst, f32, f32, f32>"),
            ("quantize f32", {"output": "s32"}, "Quantize<asym32s>"),
            ("max_pool u8", {"output": "u8"}, "MaxPool<asym8u>"),
            ("transpose s16", {}, "Transpose<int16_t>"),
        ]
        for words, keys, native in cases:
            with self.subTest(words):
                self.assertIn(f"using Op = {native};", self.header(words, **keys))

    def test_params_hold_only_the_fields_that_apply(self):
        expected = {
            "linear sym8u s8 s32": "weights bias input clamp target",
            "linear s16 u8 s8": "weights weight_scales weight_zero_points bias input output clamp "
            "target",
            "linear dyn8 s4": "weights weight_scales bias clamp block_size input_granularity "
            "target",
            "conv2d f32 f32": "weights bias window groups clamp target",
        }
        for words, names in expected.items():
            with self.subTest(words):
                self.assertEqual(fields(self.header(words)), names.split())

    def test_wide_operands_have_a_wide_accumulator(self):
        for formats, bits in (("s8 s8", 32), ("u8 s4", 32), ("s8 s16", 64), ("s16 s8", 64)):
            self.assertIn(f"Accumulator = int{bits}_t", self.header(f"linear {formats} f32"))

    def test_state_comes_between_input_and_output(self):
        self.assertIn("op_.run(input, hidden, cell, output, ", self.header("lstm s8 s8"))

    def test_bom_crlf_and_capitals_change_nothing(self):
        choices = {"layout": "nchw", "granularity": "per_tensor", "activation": "relu6"}
        self.generate(entry("conv2d u8 sym8s s16", **choices))
        loud = entry("Conv2D U8 Sym8S S16", **{key: each.upper() for key, each in choices.items()})
        self.assert_exits(0, self.generate("\ufeff" + loud.replace("\n", "\r\n"), "--check"))


class KernelTest(GeneratorTest):
    def test_kernels_follow_the_formats(self):
        expected = {
            "linear s16 s4 s8": ["BlocksFor<2>", "GemmFor<int16_t, Int4x2, int8_t>"],
            "linear s8 s4 s32": ["GemmFor<int8_t, Int4x2, RawSum>"],
            "gru f32 s8": ["CellsFor<float>", "GemmFor<float, int8_t, float>"],
            "depthwise_conv2d u8 u4 s16": [
                "DepthwiseFor<uint8_t, int8_t, int16_t>",
                "GemmFor<uint8_t, Uint4x2, int16_t>",
            ],
        }
        for words, keys in expected.items():
            with self.subTest(words):
                self.assertEqual(self.kernels(words), keys)

    def test_a_dense_convolution_has_no_depthwise_kernel(self):
        self.assertEqual(
            self.kernels("conv2d u8 s8 s16", layout="nchw", groups=1),
            [
                "GemmFor<uint8_t, int8_t, int16_t>",
                "TransposeFor<1>",
                "TransposeFor<2>",
                "WinogradFor<uint8_t>",
            ],
        )
        self.assertIn("ConvKernels::kDense>", self.files()["v.h"])

    def test_variants_with_the_same_storage_share_a_kernel(self):
        self.generate(LINEAR + entry("linear sym8s asym8s s8"), "--precompiled")
        self.assertEqual(self.files()["precompiled.cc"].count("GemmFor"), 1)


class FixingTest(GeneratorTest):
    def test_what_the_spec_fixes_leaves_params(self):
        header = self.header("conv2d s8 s8 u8", activation="relu6", stride=[2, 1], groups=4)
        self.assertEqual(
            fields(header), ["weights", "weight_scales", "bias", "input", "output", "target"]
        )
        self.assert_has(
            header,
            "FusedActivation::kRelu6",
            ".clamp = fused_clamp<OutputFormat>(kActivation, params.output)",
            ".stride = {2, 1}",
            "kGroups = 4",
        )

    def test_granularity(self):
        blocks = self.header("linear s8 u4 f32", granularity="per_block", block_size=32)
        self.assert_has(blocks, "kBlockSize = 32", ".block_size = kBlockSize")
        tensor = self.header("linear s8 u4 f32", granularity="per_tensor")
        self.assertNotIn("block_size", fields(tensor))
        self.assertEqual(
            re.findall(r'check_per_tensor\("(\w+)', tensor), ["weight_scales", "weight_zero_points"]
        )

    def test_fixed_shapes_give_the_output(self):
        nchw = {"layout": "nchw"}
        cases = [
            ("linear", [2, 3, 8], [5, 8], {}, "2, 3, 5"),
            (
                "conv2d",
                [1, 6, 9, 9],
                [4, 3, 3, 3],
                nchw | {"groups": 2, "padding": 1},
                "1, 4, 9, 9",
            ),
            ("conv2d", [1, 20, 3], [4, 3, 3], {"dilation": 2, "padding": [4, 0]}, "1, 20, 4"),
            ("conv2d", [1, 8, 8, 3], [4, 3, 3, 3], {"padding": [0, 1, 2, 3]}, "1, 8, 10, 4"),
            ("depthwise_conv2d", [1, 9, 9, 4], [8, 3, 3, 1], {"stride": 2}, "1, 4, 4, 8"),
            ("transposed_conv2d", [1, 4, 6], [6, 3, 2], {"stride": 2, "groups": 2}, "1, 9, 4"),
            ("matmul", [2, 1, 3, 8], [4, 5, 8], {"transpose_b": True}, "2, 4, 3, 5"),
            ("gru", [7, 2, 8], [12, 8], {}, "7, 2, 4"),
        ]
        for operator, inputs, weights, keys, output in cases:
            with self.subTest(operator, input=inputs):
                header = self.header(
                    f"{operator} s8 s8 s8", input_shape=inputs, weight_shape=weights, **keys
                )
                self.assert_has(header, f"Output = FixedView<int8_t, {output}>", "kWorkspaceBytes")
