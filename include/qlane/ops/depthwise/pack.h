// Packs the weights of a depthwise convolution, without their zero points, into blocks of entries.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

#include "qlane/ops/depthwise/layer.h"
#include "qlane/ops/gemm/columns.h"

namespace qlane::detail {

class DepthwisePacker {
 public:
  DepthwisePacker(const DepthwiseLayer& layer, const ConvWeights& weights,
                  const ColumnParams& params) noexcept
      : layer_(layer), weights_(weights), params_(params) {}

  // Returns whether every factor is below 1/2, so that a scaled sum stays within int32.
  bool pack(std::byte* packed) noexcept {
    const size_t outputs = layer_.geometry.outputs();
    if (layer_.channels_last()) {
      const size_t chunk = layer_.chunk();
      // Each block is a step further through the channels.
      for (size_t i = 0; i < chunk; ++i) {
        channels_[i] = (layer_.slides ? layer_.vectors.sliding_output(i) : i) % outputs;
      }
      for (size_t block = 0, first = 0; block < layer_.chunks.blocks; ++block) {
        const size_t last_first = std::exchange(first, layer_.chunks.first_channel(block));
        const size_t step = (first + outputs - last_first) % outputs;
        for (size_t i = 0; i < chunk; ++i) {
          channels_[i] += step - (channels_[i] + step >= outputs ? outputs : 0);
        }
        pack_channels({part_at<uint32_t>(packed, block * layer_.block_bytes()), chunk, 1, chunk});
      }
    } else {
      for (size_t first = 0; first < outputs; first += kMostChannels) {
        const size_t count = min_of(kMostChannels, outputs - first);
        for (size_t i = 0; i < count; ++i) channels_[i] = first + i;
        pack_channels(
            {part_at<uint32_t>(packed, first * layer_.block_bytes()), count, layer_.entries(), 1});
      }
    }
    return small_factors_;
  }

 private:
  static constexpr size_t kMostChannels = 256;  // the longest chunk

  // Where the entries of channels_ go.
  struct Entries {
    uint32_t* words;
    size_t channels;
    size_t channel_stride;
    size_t entry_stride;

    uint32_t& at(size_t entry, size_t i) const noexcept {
      return words[entry * entry_stride + i * channel_stride];
    }
  };

  // Where the terms of a word lie in a channel's weights.
  struct WordTaps {
    ptrdiff_t offsets[kMaxWordTerms];
    uint32_t present[kMaxWordTerms];  // all ones, or zero

    void set(size_t term, ptrdiff_t offset) noexcept {
      offsets[term] = offset;
      present[term] = UINT32_MAX;
    }
  };

  void pack_channels(const Entries& to) noexcept {
    const size_t copies = layer_.geometry.group_outputs;
    for (size_t i = 0; i < to.channels; ++i) {
      const size_t channel = channels_[i];
      const size_t group = copies == 1 ? channel : channel / copies;
      sources_[i] = static_cast<ptrdiff_t>(group) * weights_.group_stride +
                    static_cast<ptrdiff_t>(channel - group * copies) * weights_.output_stride;
      zero_points_[i] =
          static_cast<uint32_t>(params_.weight_zero_points[channel]) + weights_.source.flip;
      if (layer_.real()) {
        const float bias = layer_.mixed ? params_.offset(channel) : params_.bias.real(channel);
        to.at(kStartEntry, i) = std::bit_cast<uint32_t>(bias);
        if (layer_.mixed) to.at(kFactorEntry, i) = std::bit_cast<uint32_t>(params_.factor(channel));
        continue;
      }
      const auto factor = std::bit_cast<uint32_t>(params_.factor(channel));
      small_factors_ &= (factor & kMagnitudeBits) < std::bit_cast<uint32_t>(0.5F);
      to.at(kStartEntry, i) = static_cast<uint32_t>(params_.integer_bias(channel));
      to.at(kFactorEntry, i) = factor;
      if (layer_.epilogue.offsets) {
        to.at(kOffsetEntry, i) = std::bit_cast<uint32_t>(params_.offset(channel));
      }
    }
    layer_.slides ? pack_sliding(to) : pack_planes(to);
  }

  ptrdiff_t offset_of(size_t axis, size_t tap) const noexcept {
    return static_cast<ptrdiff_t>(tap) * weights_.tap_strides[axis];
  }

  void pack_sliding(const Entries& to) const noexcept {
    const SlidingWords order = {static_cast<size_t>(layer_.geometry.axes[1].taps),
                                layer_.stages.word_terms};
    WordTaps words[div_up(kMaxSlidingTaps * kMaxSlidingTaps, 2)] = {};
    for (size_t y = 0; y < order.taps; ++y) {
      for (size_t x = 0; x < order.taps; ++x) {
        words[order.word(y, x)].set(order.term(y, x), offset_of(1, y) + offset_of(2, x));
      }
    }
    for (size_t word = 0; word < layer_.words.words(); ++word) pack_word(to, words[word], word);
  }

  void pack_planes(const Entries& to) const noexcept {
    size_t index = 0;
    layer_.words.for_each_plane([&](const WordPlane& plane) {
      for (size_t word = 0; word < plane.words; ++word) {
        for (size_t phase = 0; phase < layer_.phases; ++phase) {
          pack_word(to, taps_of(plane, word, phase), index++);
        }
      }
    });
  }

  WordTaps taps_of(const WordPlane& plane, size_t word, size_t phase) const noexcept {
    const size_t line = layer_.line_axis;
    const size_t inner = 3 - line;  // the other of the last two axes
    const auto inner_taps = static_cast<size_t>(layer_.geometry.axes[inner].taps);
    WordTaps taps = {};
    for (size_t term = 0; term < plane.terms; ++term) {
      const size_t tap = plane.tap_of(word, term) - phase;
      if (tap >= static_cast<size_t>(layer_.geometry.axes[line].taps)) continue;
      const size_t cross = plane.cross_of(term);
      taps.set(term, offset_of(0, cross / inner_taps) + offset_of(inner, cross % inner_taps) +
                         offset_of(line, tap));
    }
    return taps;
  }

  // An 8- or 4-bit weight of channel i, less its zero point.
  uint32_t centered(size_t i, ptrdiff_t offset) const noexcept {
    return weights_.source.unsigned_at(sources_[i] + offset) - zero_points_[i];
  }

  void pack_word(const Entries& to, const WordTaps& taps, size_t word) const noexcept {
    if (layer_.mixed) {
      for (size_t i = 0; i < to.channels; ++i) {
        const auto weight = static_cast<int32_t>(centered(i, taps.offsets[0]));
        to.at(kFirstWordEntry + word, i) = std::bit_cast<uint32_t>(rounded_product(
            static_cast<float>(weight), std::bit_cast<float>(to.at(kFactorEntry, i))));
      }
    } else if (layer_.real()) {
      for (size_t i = 0; i < to.channels; ++i) {
        std::memcpy(&to.at(kFirstWordEntry + word, i),
                    weights_.source.data + sources_[i] + taps.offsets[0], sizeof(float));
      }
    } else if (layer_.stages.word_terms == 2) {
      pack_terms<0, 1>(to, taps, word);
    } else {
      pack_terms<0, 1, 2, 3>(to, taps, word);
    }
  }

  // Also takes the products with the input zero point from the start, which may wrap. Each phase
  // has all the taps, so only the first does that.
  template <size_t... kTerm>
  void pack_terms(const Entries to, const WordTaps taps, size_t word) const noexcept {
    constexpr size_t kBits = 32 / sizeof...(kTerm);
    constexpr uint32_t kMask = (uint32_t{1} << kBits) - 1;

    const uint32_t input_zero_point = word % layer_.phases == 0 ? layer_.fed_zero_point : 0;
    for (size_t i = 0; i < to.channels; ++i) {
      const uint32_t weights[] = {centered(i, taps.offsets[kTerm]) & taps.present[kTerm]...};
      to.at(kFirstWordEntry + word, i) = (((weights[kTerm] & kMask) << (kTerm * kBits)) | ...);
      to.at(kStartEntry, i) -= input_zero_point * (weights[kTerm] + ...);
    }
  }

  const DepthwiseLayer& layer_;
  const ConvWeights& weights_;
  const ColumnParams& params_;
  bool small_factors_ = true;
  size_t channels_[kMostChannels];
  ptrdiff_t sources_[kMostChannels];
  uint32_t zero_points_[kMostChannels];  // of the weights as unsigned bytes
};

}  // namespace qlane::detail
