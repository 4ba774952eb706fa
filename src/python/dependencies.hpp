#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "envpack/environment.hpp"
#include "python/requirement.hpp"

namespace envpack::python {

/// Whether requirements are read from this file of a .dist-info or an .egg-info.
bool lists_requirements(std::string_view path);
/// Those of such a file, one on each line.
std::string requirements_in(std::string_view path, std::string_view text);

struct Unmet {
  /// Such as "requests needs urllib3".
  std::string text() const { return user + " needs " + requirement.name; }

  std::string user;
  Requirement requirement;
  std::string found;  ///< The version that is installed instead. Empty if none is.
};

/// The distributions of one environment, and what they ask of each other.
class Dependencies {
 public:
  /// Takes note of a .dist-info or an .egg-info. Any other name is ignored.
  void add(std::string_view metadata_name, std::string_view requirements = {});
  /// Of the environment's pip packages. Those of conda packages are often wrong, and their records
  /// say what they need.
  std::vector<Unmet> unmet(const Environment& environment) const;
  /// What a distribution itself asks for, on one line each.
  std::string_view requirements_of(const std::string& name) const;
  /// The distributions that such lines name, and those that the extras in them add.
  std::set<std::string> named_by(std::string_view requirements,
                                 const Environment& environment) const;

 private:
  struct Distribution {
    std::string version;
    std::string requirements;
  };
  std::map<std::string, Distribution> installed_;
};

}  // namespace envpack::python
