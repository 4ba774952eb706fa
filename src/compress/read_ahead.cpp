#include "compress/decompress.hpp"

namespace envpack::compress {

ReadAhead::ReadAhead(ByteStream source)
    : source_(std::move(source)), thread_([this] { produce(); }) {}

ReadAhead::~ReadAhead() {
  emptied_.abandon();
}

void ReadAhead::produce() {
  constexpr std::size_t kBlockSize = 1 << 20;
  for (std::size_t number = 0;; ++number) {
    Block& block = ring_[number % ring_.size()];
    try {
      emptied_.wait_for(number < ring_.size() ? 0 : number - ring_.size() + 1);
      block.bytes.resize(kBlockSize);
      block.bytes.resize(source_(block.bytes.data(), kBlockSize));
    } catch (const Sequence::Abandoned&) {
      return;
    } catch (...) {
      block = {"", std::current_exception()};
    }
    const bool is_last = block.bytes.empty();
    filled_.post(number, nullptr);
    if (is_last) return;
  }
}

std::string_view ReadAhead::next() {
  if (ended_) return {};
  if (taken_ > 0) emptied_.post(taken_ - 1, nullptr);
  filled_.wait_for(taken_ + 1);
  const Block& block = ring_[taken_++ % ring_.size()];
  ended_ = block.bytes.empty();
  if (block.failure) std::rethrow_exception(block.failure);
  return block.bytes;
}

}  // namespace envpack::compress
