#include "base/parallel.hpp"

#include <numeric>

#include "support/scratch.hpp"

namespace envpack::test {

TEST(Parallel, StepsRunInOrderWhoeverPostsThem) {
  Sequence sequence;
  std::vector<std::size_t> order;
  parallel_for(1000, 8, [&](std::size_t index, unsigned) {
    sequence.post(index, [&order, index] { order.push_back(index); });
  });
  std::vector<std::size_t> expected(1000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST(Parallel, AFailureReleasesThoseWhoWaitAndIsTheOneThrown) {
  Sequence sequence;
  const auto work = [&](std::size_t index, unsigned) {
    if (index == 5) {
      sequence.abandon();
      throw Error("five");
    }
    sequence.wait_for(index);
    sequence.post(index, nullptr);
  };
  EXPECT_EQ(error_of([&] { parallel_for(100, 4, work); }), "five: ");
}

}  // namespace envpack::test
