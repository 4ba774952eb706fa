#pragma once

#include <chrono>
#include <string>

#include "cli/console.hpp"
#include "envpack/progress.hpp"

namespace envpack::cli {

/// Draws on a terminal, and nowhere else. It is also where an interrupt stops the work.
class ProgressBar : public Progress {
 public:
  ProgressBar(const Console& console, bool quiet);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() override;

  void update(std::uint64_t done_bytes, std::uint64_t total_bytes) override;
  void announce(std::string_view text) override;
  void step(std::string_view name, std::string_view outcome, double seconds) override;
  /// From now on each step gets a line, whether or not there is a terminal.
  void show_steps() { shows_steps_ = true; }
  double seconds() const;

 private:
  std::ostream& stream_;
  bool quiet_;
  bool visible_;
  bool shows_steps_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double drawn_at_ = -1;
};

/// Runs `work` with a bar that is gone when it returns.
template <typename Work>
auto with_progress(const Console& console, Work work, bool quiet = false) {
  ProgressBar bar(console, quiet);
  return work(bar);
}

/// A total of 0 is not known.
std::string progress_line(std::uint64_t done_bytes, std::uint64_t total_bytes, double seconds);

}  // namespace envpack::cli
