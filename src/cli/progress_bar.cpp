#include "cli/progress_bar.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <cmath>

#include "base/quote.hpp"
#include "cli/console.hpp"
#include "cli/render.hpp"

namespace envpack::cli {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

}  // namespace

ProgressBar::ProgressBar(const Console& console, bool quiet)
    : stream_(console.err), quiet_(quiet), visible_(console.err_is_terminal && !quiet) {
  catch_interrupts();
}

ProgressBar::~ProgressBar() {
  if (drawn_at_ >= 0) stream_ << kClearLine << std::flush;
}

double ProgressBar::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

void ProgressBar::update(std::uint64_t done_bytes, std::uint64_t total_bytes) {
  throw_if_interrupted();
  if (!visible_ || seconds() - drawn_at_ < 0.1) return;
  drawn_at_ = seconds();
  stream_ << kClearLine << progress_line(done_bytes, total_bytes, drawn_at_) << std::flush;
}

void ProgressBar::announce(std::string_view text) {
  if (!quiet_) stream_ << (drawn_at_ >= 0 ? kClearLine : "") << printable(text) << std::endl;
}

void ProgressBar::step(std::string_view name, std::string_view outcome, double seconds) {
  if (!shows_steps_) return;
  stream_ << (drawn_at_ >= 0 ? kClearLine : "")
          << fmt::format("{:7.3f} s  {}: {}\n", seconds, name, printable(outcome));
}

std::string progress_line(std::uint64_t done_bytes, std::uint64_t total_bytes, double seconds) {
  constexpr int kWidth = 24;
  const auto done = static_cast<double>(done_bytes);
  const double total = std::max({static_cast<double>(total_bytes), done, 1.0});
  const double rate = std::max(done, 1.0) / std::max(seconds, 1e-3);
  if (total_bytes == 0)
    return fmt::format("{} read, {}/s", render_size(done_bytes),
                       render_size(static_cast<std::uint64_t>(rate)));
  return fmt::format("[{:<{}}] {} of {}, {}/s, {:.0f} s left",
                     std::string(static_cast<std::size_t>(kWidth * done / total), '#'), kWidth,
                     render_size(done_bytes), render_size(total_bytes),
                     render_size(static_cast<std::uint64_t>(rate)),
                     std::ceil((total - done) / rate));
}

}  // namespace envpack::cli
