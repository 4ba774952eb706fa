#pragma once

#include "archive/activation.hpp"
#include "base/tree.hpp"
#include "envpack/finding.hpp"

namespace envpack::plan {

inline constexpr std::string_view kCondaScripts = "etc/conda/activate.d";
/// Holds the activation code that an environment kept elsewhere.
inline constexpr std::string_view kOwnScripts = "etc/envpack/activate.d";
/// HOME while the scripts run, so that values which are made from it can be recognised.
inline constexpr std::string_view kStandInHome = "/nonexistent/envpack-home";
/// The node's part of PATH while they run, and on a node that has no PATH.
inline constexpr std::string_view kSystemPath = "/usr/bin:/bin";

struct ActivationScript {
  std::string path;
  std::string code;
  std::string file;  ///< Where it is on disk. Empty if only the archive will have it.
  bool is_from_package = false;
};

struct Captured {
  archive::Variables variables;
  /// For those that keep a value from outside, with Activation::kOutside in its place.
  archive::Variables if_set;
  /// If so, no values can stand in for the scripts.
  bool depends_on_node = false;
};

/// The arguments of its `.` and `source` commands, without their quotes.
std::vector<std::string> files_sourced_by(std::string_view code);

/// Works out what the scripts make of the variables `before`. They run with no variables of ours,
/// and cannot write to `root`. One that does not return is reported, and removed from the list.
Captured capture_scripts(std::vector<ActivationScript>& scripts, const archive::Variables& before,
                         const fs::path& root, std::vector<Finding>& findings);

}  // namespace envpack::plan
