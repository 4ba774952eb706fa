#pragma once

#include <chrono>

#include "envpack/progress.hpp"

namespace envpack {

/// Times one step of a long operation, from its construction until done().
class Step {
 public:
  Step(Progress& progress, std::string_view name) : progress_(progress), name_(name) {}

  void done(std::string_view outcome) const {
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start_;
    progress_.step(name_, outcome, took.count());
  }

 private:
  Progress& progress_;
  std::string_view name_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace envpack
