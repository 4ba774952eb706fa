#pragma once

#include <sstream>

#include "cli/console.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

struct Ran {
  int status;
  std::string out;
  std::string err;
};

/// Runs the program in this process.
inline Ran run_cli(std::vector<std::string> arguments, bool on_terminal = false,
                   const std::string& program = "envpack") {
  std::ostringstream out;
  std::ostringstream err;
  arguments.insert(arguments.begin(), program);
  const int status = cli::run(arguments, {out, err, on_terminal, on_terminal});
  return {status, out.str(), err.str()};
}

}  // namespace envpack::test
