#pragma once

#include <ostream>
#include <string>
#include <string_view>

namespace envpack::cli {

/// Data goes to `out`; progress and messages go to `err`.
struct Console {
  std::ostream& out;
  std::ostream& err;
  bool out_is_terminal = false;
  bool err_is_terminal = false;
  bool allows_colour = false;

  bool out_has_colour() const { return allows_colour && out_is_terminal; }
  bool err_has_colour() const { return allows_colour && err_is_terminal; }
};

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kCannotRun = 2;  ///< Wrong usage, or nothing could be checked.

}  // namespace envpack::cli
