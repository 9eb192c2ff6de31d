#include <boost/mp11/list.hpp>

#include "fuzz/entries.h"
#include "qlane/variants/gru_f32xsym8s_f32.h"
#include "qlane/variants/gru_sym16sxsym8s_sym16s.h"
#include "qlane/variants/linear_asym16sxasym16s_asym16s.h"
#include "qlane/variants/linear_asym32sxasym8s_asym32s.h"
#include "qlane/variants/linear_asym8sxsym4s_asym8s.h"
#include "qlane/variants/linear_asym8sxsym8s_asym8s.h"
#include "qlane/variants/linear_asym8uxasym8u_asym8u.h"
#include "qlane/variants/linear_asym8uxsym8s_s32.h"
#include "qlane/variants/linear_dyn8xasym4u_f32.h"
#include "qlane/variants/linear_dyn8xsym8s_f32.h"
#include "qlane/variants/linear_f32xasym8u_f32.h"
#include "qlane/variants/linear_f32xf32_f32.h"
#include "qlane/variants/linear_sym16sxsym8s_f32.h"
#include "qlane/variants/lstm_asym8sxsym8s_asym8s.h"
#include "qlane/variants/lstm_dyn8xsym8s_f32.h"
#include "qlane/variants/matmul_asym16sxasym16s_asym16s.h"
#include "qlane/variants/matmul_asym8uxasym8s_asym8u.h"
#include "qlane/variants/matmul_f32xf32_f32.h"

namespace qlane::test {

Entries product_entries() {
  return trial::entries_of(
      boost::mp11::mp_list<
          linear_asym8sxsym8s_asym8s, linear_asym8uxasym8u_asym8u, linear_asym8uxsym8s_s32,
          linear_sym16sxsym8s_f32, linear_asym16sxasym16s_asym16s, linear_asym32sxasym8s_asym32s,
          linear_asym8sxsym4s_asym8s, linear_dyn8xsym8s_f32, linear_dyn8xasym4u_f32,
          linear_f32xasym8u_f32, linear_f32xf32_f32, matmul_asym8uxasym8s_asym8u,
          matmul_asym16sxasym16s_asym16s, matmul_f32xf32_f32, lstm_dyn8xsym8s_f32,
          lstm_asym8sxsym8s_asym8s, gru_f32xsym8s_f32, gru_sym16sxsym8s_sym16s>());
}

}  // namespace qlane::test
