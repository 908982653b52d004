// Asks the CPU which kernels it can run.
#include "kernels.h"

#if defined(CONVNMT_X86) && defined(_MSC_VER)
#include <intrin.h>
#elif defined(CONVNMT_ARM) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace convnmt {

std::vector<const Kernels*> available_kernels() {
  std::vector<const Kernels*> found;
#ifdef CONVNMT_AMX
  if (amx_kernels()) found.push_back(amx_kernels());
#endif
#if defined(CONVNMT_X86) && defined(_MSC_VER)
  int basic[4], extended[4];
  __cpuid(basic, 1);
  __cpuidex(extended, 7, 0);
  const auto saved = (basic[2] >> 27 & 1) ? _xgetbv(0) : 0;  // the registers that the system preserves
  if ((saved & 0xe6) == 0xe6 && (extended[2] >> 11 & 1)) found.push_back(&kAvx512Vnni);
  if ((saved & 0xe6) == 0xe6 && (extended[1] >> 30 & 1)) found.push_back(&kAvx512);
  if ((saved & 0x06) == 0x06 && (extended[1] >> 5 & 1)) found.push_back(&kAvx2);
#elif defined(CONVNMT_X86)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni")) found.push_back(&kAvx512Vnni);
  if (__builtin_cpu_supports("avx512bw")) found.push_back(&kAvx512);
#ifdef CONVNMT_AVX_VNNI
  if (has_avx_vnni()) found.push_back(&kAvxVnni);
#endif
  if (__builtin_cpu_supports("avx2")) found.push_back(&kAvx2);
#elif defined(CONVNMT_ARM) && defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) found.push_back(&kNeonDot);
#elif defined(CONVNMT_ARM) && defined(__APPLE__)
  found.push_back(&kNeonDot);
#endif
  found.push_back(&kPortable);
  return found;
}

}  // namespace convnmt
