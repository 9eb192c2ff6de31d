// A dense tensor whose extents are part of its type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "qlane/core/sub_byte.h"
#include "qlane/core/view.h"

namespace qlane {
namespace detail {

template <class T, int64_t... kExtents>
struct NestedArray {
  using Type = T;
};
template <class T, int64_t kFirst, int64_t... kRest>
struct NestedArray<T, kFirst, kRest...> {
  using Type = typename NestedArray<T, kRest...>::Type[static_cast<size_t>(kFirst)];
};

template <class Source>
constexpr auto* first_element(Source& source) noexcept {
  if constexpr (std::rank_v<Source> > 1) {
    return first_element(source[0]);
  } else {
    return std::data(source);
  }
}

}  // namespace detail

// As a parameter, it turns a wrong extent into a compile error. It owns nothing.
template <class T, int64_t... kExtents>
class FixedView {
  static_assert(sizeof...(kExtents) >= 1 && sizeof...(kExtents) <= kMaxRank &&
                    ((kExtents > 0) && ...),
                "a FixedView has 1 to 8 extents, each above 0");
  using Element = std::remove_const_t<T>;

 public:
  static constexpr Shape kShape = {kExtents...};
  // Elements of T. Sub-byte values share them, and so their array has one axis.
  static constexpr size_t kSize = storage_size<Element>(kShape.elements());
  using Array = std::conditional_t<IsSubByte<Element>, Element[kSize],
                                   typename detail::NestedArray<Element, kExtents...>::Type>;

 private:
  template <class Source, class... Allowed>
  static constexpr bool kOneOf = (std::is_same_v<Source, Allowed> || ...);
  template <class Source>
  static constexpr bool kOwns = kOneOf<Source, Array, std::array<Element, kSize>>;

 public:
  // Whether an argument of this type, a reference for an lvalue, is accepted.
  template <class Source>
  static constexpr bool kAccepts =
      kOneOf<std::remove_cvref_t<Source>, std::span<T, kSize>, std::span<Element, kSize>, FixedView,
             FixedView<Element, kExtents...>> ||
      (std::is_const_v<T>
           ? kOwns<std::remove_cvref_t<Source>>
           : std::is_lvalue_reference_v<Source> && kOwns<std::remove_reference_t<Source>>);

  template <class Source>
    requires(!std::is_same_v<std::remove_cvref_t<Source>, FixedView>)
  constexpr FixedView(Source&& source) noexcept {
    static_assert(kAccepts<Source>,
                  "wrong extents or element type for this fixed shape: pass an array with exactly "
                  "these extents, or a std::array or static std::span with as many elements (and "
                  "not const, for an output)");
    if constexpr (kAccepts<Source>) data_ = detail::first_element(source);
  }

  constexpr T* data() const noexcept { return data_; }

  template <class U>
    requires kOneOf<U, T, const T>
  constexpr operator View<U>() const noexcept {
    return {data_, kShape};
  }

 private:
  T* data_ = nullptr;
};

}  // namespace qlane
