"""A mistake is explained, and changes nothing."""

from support import LINEAR, GeneratorTest, entry, run


def linear(**keys):
    return entry("linear s8 s4 s8", **keys)


def conv(operator="conv2d", **keys):
    shapes = {"input_shape": [1, 8, 8, 6], "weight_shape": [6, 3, 3, 6]}
    return entry(f"{operator} s8 s8 s8", **shapes | keys)


class MistakeTest(GeneratorTest):
    def assert_refused(self, mistakes, *always):
        self.generate(LINEAR)
        before = self.files()
        for text, *phrases in mistakes:
            with self.subTest(text):
                self.assert_exits(2, self.generate(text), "mine.toml", *always, *phrases)
                self.assertEqual(self.files(), before)

    def assert_entries_refused(self, *mistakes):
        self.assert_refused([(LINEAR + text, *phrases) for text, *phrases in mistakes], "entry 2")

    def test_files_that_are_no_spec(self):
        self.assert_refused(
            [
                ("", "no variant", "[[variant]]"),
                ("variant = []", "no variant"),
                ("\nvariant = = 1", "TOML", "line 2"),
                ("variant = " + "[" * 2000, "TOML"),
                ('[variant]\noperator = "linear"', "double brackets"),
                ("[[variants]]", "'variants'", "[[variant]]"),
                ('variant = ["linear"]', "entry 1", "must be a table"),
                (LINEAR.encode("utf-16"), "UTF-8"),
                (LINEAR.encode("utf-16-le"), "UTF-8"),
            ]
        )

    def test_keys_and_choices(self):
        self.assert_entries_refused(
            ("[[variant]]", "operator is missing", "conv2d"),
            (entry("linaer"), "'linaer'", "did you mean linear?"),
            (linear(name="x", wieght="s8"), "(x)", "'wieght'", "weight, output"),
            (linear(stride=1), "'stride'", "key for linear"),
            (entry("linear s8 s8"), "output format", "is missing", "asym8s"),
            (entry("linear s8 int8 s8"), "(linear)", "weight", "'int8'", "sym8s", "s4"),
            (entry("linear", input=8), "input format must be a string", "asym8s"),
            (conv(layout="hwcn"), "'hwcn'", "nhwc, nchw"),
            (linear(activation="gelu"), "'gelu'", "none, relu, relu6"),
            (linear(granularity="row"), "'row'", "per_tensor, per_channel, per_block"),
            (entry("matmul s8 s8 s8", transpose_a=1), "transpose_a", "true or false"),
        )

    def test_impossible_combinations(self):
        self.assert_entries_refused(
            (entry("linear f32 f32 s8"), "with input f32", "'s8'", "choose from f32"),
            (entry("linear f32 s4 f32"), "weight format with input f32", "sym8s"),
            (entry("linear s8 f32 f32"), "weight format with input asym8s"),
            (entry("linear s32 s16 f32"), "weight format with input asym32s"),
            (entry("linear dyn8 s16 f32"), "weight format with input dyn8"),
            (entry("linear s4 s8 s8"), "input format"),
            (entry("matmul s8 s4 s8"), "weight format"),
            (entry("streaming_conv1d dyn8 s8 f32"), "input format"),
            (entry("lstm s8 s8 u8"), "choose from asym8s"),
            (entry("max_pool s8", output="u8"), "choose from asym8s"),
            (entry("linear s8 s8 s32", activation="relu6"), "no scale", "none, relu"),
            (entry("linear f32 f32", granularity="per_tensor"), "no weight scales"),
            (entry("linear s8 s8 s8", block_size=32), "4-bit", "per_tensor, per_channel"),
            (entry("conv2d s8 s4 s8", granularity="per_block"), "linear layer"),
            (linear(granularity="per_block"), "block_size is missing"),
            (linear(granularity="per_tensor", block_size=32), "needs granularity per_block"),
            *((linear(block_size=size), "block_size must") for size in (0, 12, 4096, "8", True)),
        )

    def test_impossible_shapes(self):
        self.assert_entries_refused(
            (linear(input_shape=[1, 8]), "weight_shape is missing"),
            (linear(input_shape=[1, 8], weight_shape=[8, 4]), "[output channels, 8]"),
            (linear(input_shape=[2**25], weight_shape=[1, 2**25]), "terms"),
            (linear(input_shape=[2**30, 2**30, 8], weight_shape=[1, 8]), "elements"),
            *((conv(input_shape=bad), "input_shape") for bad in (8, [], [1, 0, 6], [1.5], [1, 6])),
            (conv(weight_shape=[6, 3, 6]), "must have 4 extents"),
            (conv(weight_shape=[6, 6, 3, 3]), "must have 6 on its channel axis"),
            (conv(weight_shape=[5, 3, 3, 3], groups=2), "multiple of the 2 groups"),
            (conv(groups=4), "must divide"),
            (conv(dilation=4), "no output"),
            (conv(stride=0), "stride must be an integer from 1"),
            (conv(stride=[1, 1, 1]), "stride", "spatial axis (2)"),
            (conv(padding=-1), "padding must be an integer from 0"),
            (conv("depthwise_conv2d"), "must have 1 on its channel axis"),
            (conv("depthwise_conv2d", groups=3), "groups must be 6"),
            (conv("transposed_conv2d", weight_shape=[4, 3, 3, 6]), "input's 6 channels"),
            (entry("conv2d s8 s8 s8", stride=[1, 1], dilation=[1, 1, 1]), "dilation"),
            (entry("matmul s8 s8 s8", input_shape=[2, 3], weight_shape=[4, 2]), "3 terms"),
            (entry("lstm s8 s8", input_shape=[2, 3], weight_shape=[6, 3]), "4 * hidden size"),
            (entry("add s8", output="s8", input_shape=[2], weight_shape=[3]), "broadcast"),
        )

    def test_names(self):
        self.assert_entries_refused(
            (linear(name="fc"), "duplicate", "entry 1"),
            (linear(name="FC"), "duplicate", "letter case"),
            (linear(name=3), "must be a string"),
            *(
                (linear(name=bad), "identifier")
                for bad in ("", "1x", "../x", "a\n", "é", "{{ 1 }}")
            ),
            *((linear(name=bad), "keyword") for bad in ("class", "and", "char8_t")),
            *((linear(name=bad), "reserved") for bad in ("_X", "a__b", "All", "NULL", "aux")),
            (linear(name="x" * 300), "longer"),
        )
        self.assert_refused([(linear() + linear(activation="relu"), "duplicate", "name = ")])

    def test_namespaces(self):
        for bad in ("", "a::", "a.b", "a::int", "std", "qlane", "qlane::variants", "_a", "../a"):
            with self.subTest(bad):
                self.assert_exits(2, self.generate(LINEAR, "--namespace", bad), "--namespace")
                self.assertFalse(self.output.exists())

    def test_arguments(self):
        self.assert_exits(2, run(), "SPEC")
        self.assert_exits(2, run(self.spec), "--output")
        self.assert_exits(2, run("--stock", "--trial"), "--trial needs a SPEC")
        self.assert_exits(2, run("--list", "convolution"), "choose from", "conv2d")
        self.assert_exits(2, run(self.spec, "--output", self.output), "mine.toml", "No such file")
        self.output.touch()
        self.assert_exits(2, self.generate(LINEAR), "--output", "not a folder")
