#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"

namespace envpack::python {

/// Compiles source with the environment's own Python, and caches the results by their content. Any
/// thread may call it.
class Compiler {
 public:
  /// Starts `interpreter` at once, so that it is ready when it is first needed. With no arguments,
  /// nothing is run or compiled.
  explicit Compiler(const Command& interpreter);

  /// Whether that Python runs here.
  bool can_run() { return !identity().empty(); }
  /// The magic number and a blank rest of the header, then the code. Nothing if the source has an
  /// error, or if Python cannot be run.
  std::optional<std::string> compile(std::string_view source, const std::string& file_name,
                                     int optimization);

  /// Why Python could not be run, if it was needed and could not. For when no thread is calling.
  const std::optional<std::string>& failure() const { return failure_; }

 private:
  /// Its magic number, then its version. Empty if it cannot be run.
  const std::string& identity();
  /// The code, which is empty for a source with an error. Nothing if the source crashes Python.
  std::optional<std::string> ask(const std::string& request);

  Command command_;
  fs::path cache_;
  std::once_flag identified_;
  std::string identity_;
  std::optional<std::string> failure_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Process>> idle_;
};

}  // namespace envpack::python
