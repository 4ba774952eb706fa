#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace envpack {

/// A failure that stops the work: what() failed, why, and what to try. The last two may be empty.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& what, std::string cause = {}, std::string hint = {})
      : std::runtime_error(what), cause_(std::move(cause)), hint_(std::move(hint)) {}

  const std::string& cause() const { return cause_; }
  const std::string& hint() const { return hint_; }

 private:
  std::string cause_;
  std::string hint_;
};

/// The options are wrong in themselves, whatever is on disk.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace envpack
