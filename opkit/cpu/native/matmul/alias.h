// What `Matmul` means. As in CANN, a kernel chooses that with a macro before it includes the Matmul header.
#pragma once

namespace AscendC {
#ifdef ASCENDC_CUBE_ONLY
template <OPKIT_MATMUL_PARAMETERS> using Matmul = MatmulImpl<A, B, C, Bias, options, Callbacks, Policy>;
#else
template <OPKIT_MATMUL_PARAMETERS> using Matmul = MatmulClient<A, B, C, Bias, options, Callbacks, Policy>;
#endif
}  // namespace AscendC
