// Each use() must give one error, a static assertion.
#include <qlane/variants/all.h>

using namespace qlane;

template <class Op, class... Tensors>
void use(Tensors... tensors) {
  const auto op = Op::create({});
  if (op) (void)op->run(tensors..., {});
}

template <class Op>
void use_unary() {
  use<Op>(View<const StorageOf<typename Op::InputFormat>>(),
          View<StorageOf<typename Op::OutputFormat>>());
}

void impossible() {
  use_unary<Linear<dyn8, f32, f32>>();
  use_unary<Linear<asym8s, sym8s, f16>>();
  use_unary<Linear<asym32s, sym16s, s32>>();
  use_unary<Conv<Layout::kChannelsLast, f32, sym4s, f32>>();
  use_unary<TransposedConv<Layout::kChannelsFirst, asym8s, sym2s, asym8s>>();
  use_unary<Quantize<sym4s>>();
  use_unary<Dequantize<f32>>();
  use_unary<Requantize<asym8s, f32>>();
  use_unary<Relu<f32, asym8s>>();
  use_unary<Lookup<asym16s, asym8s>>();
  use_unary<Softmax<asym32s>>();
  use_unary<LayerNorm<f16, f32>>();
  use_unary<MaxPool<asym32s>>();
  use_unary<AvgPool<sym4s>>();
  use<Matmul<asym8s, sym4s, f32>>(View<const int8_t>(), View<const Int4x2>(), View<float>());
  use<Add<s32>>(View<const int32_t>(), View<const int32_t>(), View<int32_t>());
  use<Gru<asym8s, sym8s, f32>>(View<const int8_t>(), View<float>(), View<float>());
  (void)Lstm<f32, sym16s, f32>::create({});
  (void)StreamingConv<dyn8, sym8s, f32>::create({});
  (void)DynamicQuantize<sym8s>::create({});
  (void)Embedding<f32>::create();
  (void)Where<f64>::create();
  (void)GranularQuantize<f32, f32>::create({});
}
