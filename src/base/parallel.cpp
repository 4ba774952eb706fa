#include "base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <vector>

#include "base/inputs.hpp"

namespace envpack {

void parallel_for(std::size_t count, unsigned threads,
                  const std::function<void(std::size_t, unsigned)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;
  const auto run = [&, inputs = Inputs::current()](unsigned thread) {
    const Inputs::Recording recording(inputs);
    for (std::size_t index = next++; index < count; index = next++) {
      try {
        work(index, thread);
      } catch (const Sequence::Abandoned&) {
        return;  // The thread that abandoned it has the real failure.
      } catch (...) {
        next = count;
        const std::lock_guard lock(mutex);
        if (index < failed_index) failure = std::current_exception();
        failed_index = std::min(index, failed_index);
      }
    }
  };
  {
    std::vector<std::jthread> others;
    for (unsigned thread = 1; thread < std::min<std::size_t>(threads, count); ++thread) {
      others.emplace_back(run, thread);
    }
    run(0);
  }
  if (failure) std::rethrow_exception(failure);
}

void Sequence::post(std::size_t number, std::function<void()> step) {
  std::unique_lock lock(mutex_);
  waiting_.emplace(number, std::move(step));
  // next_ advances only once a step has finished, so no other thread starts one meanwhile.
  while (!abandoned_ && !waiting_.empty() && waiting_.begin()->first == next_) {
    {
      const auto due = waiting_.extract(waiting_.begin());
      lock.unlock();
      if (due.mapped()) due.mapped()();
    }
    lock.lock();
    ++next_;
    advanced_.notify_all();
  }
}

void Sequence::wait_for(std::size_t number) {
  std::unique_lock lock(mutex_);
  advanced_.wait(lock, [&] { return abandoned_ || next_ >= number; });
  if (abandoned_) throw Abandoned();
}

void Sequence::abandon() {
  const std::lock_guard lock(mutex_);
  abandoned_ = true;
  advanced_.notify_all();
}

}  // namespace envpack
