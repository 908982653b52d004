// Holds each kernel that this CPU runs to the portable one, bit for bit, and prints its name. Needs no Python, so it
// also runs for another CPU under qemu.
#include <cstdio>
#include <cstring>
#include <random>

#include "matrix.h"

using namespace convnmt;

Buffer<float> results(const Kernels& kernels, Index rows, Index n, Index outputs, bool extreme) {
  std::mt19937 chance(unsigned(rows * 1000 + n));
  const auto random = [&](Index size) {
    Buffer<float> x(size + kBlock);
    for (float& value : x) value = extreme ? 3.f : float(int(chance() % 2001) - 1000) / 300;
    return x;
  };
  const Index padded = round_up(rows, kBlock);
  auto x = random(rows * n);
  const auto w = random(outputs * n), a = random(4 * n), b = random(4 * n), c = random(4 * n);
  const auto keys = random(n * padded), values = random(rows * round_up(n, kBlock));
  Buffer<float> all, y(rows * round_up(outputs, kBlock) + 2 * n + kBlock), weights(2 * padded);
  const auto keep = [&] { all.insert(all.end(), y.begin(), y.end()); };
  Scratch scratch;
  Weights rounded(outputs, n, true);
  for (Index o = 0; o < outputs; ++o) rounded.set(o, &w[o * n], w[o]);
  const Matrix matrix(rounded);
  matrix.apply(kernels, {x.data(), rows, n}, scratch, y), keep();
  all.push_back(kernels.log_sum_exp(y.data(), matrix.stride()));
  std::vector<int> places(matrix.stride() + 1);
  places.resize(kernels.at_least(y.data(), matrix.stride(), 1, 0, places.data()));
  all.insert(all.end(), places.begin(), places.end());
  kernels.exact_product({x.data(), rows, n}, n, w.data(), w.data(), kBlock, {y.data(), rows, kBlock}), keep();
  all.push_back(kernels.dot(a.data(), b.data(), n));
  kernels.layer_norm(x.data(), a.data(), b.data(), n, y.data()), keep();
  kernels.add_gelu(x.data(), n, y.data()), keep();
  kernels.add_to(b.data(), n, y.data()), keep();
  kernels.squash(y.data(), n), keep();
  kernels.gru(a.data(), b.data(), c.data(), x.data(), n, y.data()), keep();
  kernels.lstm(a.data(), b.data(), c.data(), w.data(), n, y.data()), keep();
  std::vector<uint16_t> float16(n);
  for (uint16_t& bits : float16) bits = uint16_t(chance() & (extreme ? 0x83ff : 0xbfff));
  kernels.widen(float16.data(), n, y.data()), keep();
  all.push_back(kernels.rescale(y.data(), n, 0.3f, 1e9f)), keep();
  const Rows queries{y.data(), 2, round_up(n, kBlock)};
  kernels.attend({keys.data(), values.data(), rows, n}, queries, {weights.data(), 2, padded}), keep();
  return all;
}

int main() {
#ifdef EMULATED
  const std::vector<const Kernels*> all = {&EMULATED};
#else
  const std::vector<const Kernels*> all = available_kernels();
#endif
  for (const Kernels* kernels : all) {
    for (Index rows : {1, 2, 3, 4, 5, 6, 19, 37})
      for (Index n : {1, 7, 16, 36, 165})
        for (bool extreme : {false, true}) {
          const auto mine = results(*kernels, rows, n, 99, extreme),
                     expected = results(kPortable, rows, n, 99, extreme);
          if (mine.size() != expected.size() ||
              std::memcmp(mine.data(), expected.data(), mine.size() * sizeof(float))) {
            std::printf("%s differs at %td rows of %td\n", kernels->name, rows, n);
            return 1;
          }
        }
    std::printf("%s\n", kernels->name);
  }
}
